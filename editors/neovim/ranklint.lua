-- For Neovim 0.11 or later. Copy it to ~/.config/nvim/lsp/, and call vim.lsp.enable("ranklint") in init.lua.
return {
  cmd = { "ranklint", "server" },
  filetypes = { "python", "c", "cpp", "cuda" },
  root_markers = { ".git", "ranklint.toml", "pyproject.toml", "setup.py" },
  settings = { ranklint = { inlayHints = true } },
}
