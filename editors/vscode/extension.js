// Starts `claimc lsp` for .claim files.

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("claimc").get("path"), args: ["lsp"] };
  client = new LanguageClient("claimc", "claimc", server, {
    documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "claim" })),
    synchronize: { fileEvents: workspace.createFileSystemWatcher("**/{*.claim,study.toml}") },
  });
  return client.start();
};

exports.deactivate = () => client?.stop();
