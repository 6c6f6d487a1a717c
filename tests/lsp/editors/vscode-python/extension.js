const vscode = require("vscode");

exports.activate = () => {
  const changes = new vscode.EventEmitter();
  let selected = "/nowhere/bin/python";
  return {
    select(python) {
      selected = python;
      changes.fire({ path: python });
    },
    environments: {
      getActiveEnvironmentPath: () => ({ path: selected }),
      resolveEnvironment: async ({ path }) => ({ executable: { uri: vscode.Uri.file(path) } }),
      onDidChangeActiveEnvironmentPath: changes.event,
    },
  };
};
