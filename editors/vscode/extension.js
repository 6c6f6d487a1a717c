// Starts `ranklint server`, and starts it again when the Python environment or the setting `ranklint.path` changes.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const LANGUAGES = ["python", "c", "cpp", "cuda-cpp"];
const documentSelector = [
  ...["file", "untitled"].flatMap((scheme) => LANGUAGES.map((language) => ({ scheme, language }))),
  { scheme: "vscode-notebook-cell", language: "python" },
];

let client;
let restarts = Promise.resolve();

// The Python extension's view of the environments, if that extension is installed and works.
async function pythonEnvironments(outputChannel) {
  try {
    return (await vscode.extensions.getExtension("ms-python.python")?.activate())?.environments;
  } catch (error) {
    outputChannel.appendLine(`The Python extension did not start: ${error}`);
  }
}

function isProgram(file) {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

// One server serves all folders, so the first whose environment has ranklint decides.
async function findProgram(environments) {
  const folders = vscode.workspace.workspaceFolders ?? [undefined];
  const chosen = vscode.workspace.getConfiguration("ranklint").get("path");
  if (chosen) return [path.resolve(folders[0]?.uri.fsPath ?? "", chosen)].find(isProgram);
  const places = [];
  for (const folder of environments ? folders : []) {
    const environment = await environments.resolveEnvironment(environments.getActiveEnvironmentPath(folder?.uri));
    if (environment?.executable.uri) places.push(path.dirname(environment.executable.uri.fsPath));
  }
  places.push(...(process.env.PATH ?? "").split(path.delimiter).filter((place) => path.isAbsolute(place)));
  return places.map((place) => path.join(place, "ranklint")).find(isProgram);
}

async function stop() {
  const old = client;
  client = undefined;
  if (old?.isRunning()) await old.dispose();
}

async function start(environments, outputChannel) {
  const command = await findProgram(environments);
  if (!command) {
    vscode.window.showWarningMessage(
      "ranklint was not found. Install it into the selected Python environment, or check the setting ranklint.path.",
    );
    return;
  }
  outputChannel.appendLine(`Starting ${command}`);
  const settings = JSON.parse(JSON.stringify(vscode.workspace.getConfiguration("ranklint")));
  const options = { documentSelector, outputChannel, initializationOptions: { settings } };
  client = new LanguageClient("ranklint", "ranklint", { command, args: ["server"] }, options);
  await client.start();
}

async function activate(context) {
  const outputChannel = vscode.window.createOutputChannel("ranklint", { log: true });
  const environments = await pythonEnvironments(outputChannel);
  // One after another, so that two changes in a row never leave two servers.
  const restart = () => {
    const report = (error) => outputChannel.appendLine(`${error}`);
    return (restarts = restarts.then(stop).catch(report).then(() => start(environments, outputChannel)).catch(report));
  };
  context.subscriptions.push(
    outputChannel,
    vscode.commands.registerCommand("ranklint.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("ranklint.path") && restart()),
  );
  if (environments) context.subscriptions.push(environments.onDidChangeActiveEnvironmentPath(restart));
  await restart();
}

module.exports = { activate, deactivate: () => restarts.then(stop) };
