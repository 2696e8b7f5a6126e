// Bundles each widget's script and style sheet into the Python package, in the folders of src/,
// and the notebook extension into labextension/.
import { createHash } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import * as esbuild from "esbuild";

/** @type {esbuild.BuildOptions} */
const shared = {
  bundle: true,
  minify: true, // Every widget carries its own copy to the browser.
  target: "es2022",
};

/** @type {esbuild.BuildOptions} */
const widgets = {
  ...shared,
  entryPoints: [
    "src/controls/*.js",
    "src/frame/*.js",
    "src/handout/page.*",
    "src/plots/*.js",
    "src/session/session_bar.*",
    "src/styles/*.css",
  ],
  outbase: "src",
  outdir: "../splinewidgets/widgets/static",
  format: "esm",
};

/** The extension's script, and the manifest by which Jupyter finds it. */
async function extensionFiles() {
  const entryPoints = ["src/extension/container.js"];
  const [{ text }] = (await esbuild.build({ ...shared, entryPoints, write: false })).outputFiles;
  const source = await readFile("../splinewidgets/__init__.py", "utf8");
  // Jupyter lets browsers cache the script for ever, so its address must change with it.
  const digest = createHash("sha256").update(text).digest("hex").slice(0, 12);
  const manifest = {
    name: "splinewidgets",
    version: source.match(/^__version__ = "(.*)"/m)?.[1],
    description: "Keeps the tuning of spline explorers with their cells",
    jupyterlab: {
      extension: true,
      _build: { load: `static/remoteEntry.js?v=${digest}`, extension: "./extension" },
    },
  };
  return [
    { path: "labextension/static/remoteEntry.js", text },
    { path: "labextension/package.json", text: `${JSON.stringify(manifest, null, 2)}\n` },
  ];
}

if (process.argv.includes("--watch")) {
  await (await esbuild.context(widgets)).watch();
} else if (process.argv.includes("--verify")) {
  const { outputFiles } = await esbuild.build({ ...widgets, write: false });
  for (const { path, text } of [...outputFiles, ...(await extensionFiles())]) {
    if (text !== (await readFile(path, "utf8"))) {
      throw new Error(`${path} is out of date: run "npm run build".`);
    }
  }
} else {
  await esbuild.build(widgets);
  await mkdir("labextension/static", { recursive: true });
  for (const { path, text } of await extensionFiles()) await writeFile(path, text);
}
