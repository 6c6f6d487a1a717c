const fs = require("node:fs");
const vscode = require("vscode");

const run = vscode.commands.executeCommand;
const inFolder = (name) => vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, name);

async function findings(uri, count) {
  for (let tries = 0; vscode.languages.getDiagnostics(uri).length !== count; tries++) {
    if (tries === 600) throw new Error(`${uri} never had ${count} diagnostics`);
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  return vscode.languages.getDiagnostics(uri);
}

async function fix(document, seen) {
  const [found] = await findings(document.uri, 1);
  seen.push(found.code);
  const [action] = await run("vscode.executeCodeActionProvider", document.uri, found.range, "quickfix", 1);
  await vscode.workspace.applyEdit(action.edit);
  await findings(document.uri, 0);
  seen.push(document.getText());
}

async function drive(seen) {
  const { document } = await vscode.window.showTextDocument(inFolder("train.py"));
  await vscode.extensions.getExtension("ranklint.ranklint").activate();
  vscode.extensions.getExtension("ms-python.python").exports.select(inFolder("environment/bin/python").fsPath);
  await fix(document, seen);
  const notebook = await vscode.workspace.openNotebookDocument(inFolder("train.ipynb"));
  await vscode.window.showNotebookDocument(notebook);
  await fix(notebook.cellAt(1).document, seen);
}

exports.activate = async () => {
  const seen = [];
  await drive(seen).catch((error) => seen.push(error.stack));
  fs.writeFileSync(inFolder("seen").fsPath, JSON.stringify(seen));
  fs.renameSync(inFolder("seen").fsPath, inFolder("seen.json").fsPath);
};
