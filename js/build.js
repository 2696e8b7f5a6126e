// Bundles each .js and .css file directly in src/ into the Python package.
import { readFile } from "node:fs/promises";
import * as esbuild from "esbuild";

/** @type {esbuild.BuildOptions} */
const options = {
  entryPoints: ["src/*.js", "src/*.css"],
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
