-- Waits for the finding, prints it, applies its fix as a user would, waits for the finding to go, and saves.
local function wait_for(count)
  assert(vim.wait(60000, function() return #vim.diagnostic.get(0) == count end, 5), "no " .. count .. " diagnostics")
end

vim.cmd.filetype("on")
vim.lsp.config("ranklint", dofile(arg[1]))
vim.lsp.enable("ranklint")
vim.cmd.edit(vim.fn.fnameescape(arg[2]))
wait_for(1)
local found = vim.diagnostic.get(0)[1]
io.stdout:write(found.code, " ", vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1])

vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
vim.lsp.buf.code_action({ filter = function(action) return action.isPreferred end, apply = true })
wait_for(0)
vim.cmd("silent write")
