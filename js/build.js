// Bundles each widget's script and style sheet into the Python package, in the folders of src/.
import { readFile } from "node:fs/promises";
import * as esbuild from "esbuild";

/** @type {esbuild.BuildOptions} */
const options = {
  entryPoints: [
    "src/controls/*.js",
    "src/frame/*.js",
    "src/plots/*.js",
    "src/session/session_bar.*",
    "src/styles/*.css",
  ],
  outbase: "src",
  outdir: "../splinewidgets/widgets/static",
  bundle: true,
  format: "esm",
  minify: true, // Every widget carries its own copy to the browser.
  target: "es2022",
};

if (process.argv.includes("--watch")) {
  await (await esbuild.context(options)).watch();
} else if (process.argv.includes("--verify")) {
  const { outputFiles } = await esbuild.build({ ...options, write: false });
  for (const { path, text } of outputFiles) {
    if (text !== (await readFile(path, "utf8"))) {
      throw new Error(`${path} is out of date: run "npm run build".`);
    }
  }
} else {
  await esbuild.build(options);
}
