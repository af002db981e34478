-- Running programs from Lua. Every word reaches the program as it is.
local shell = {}

---@param words string[]
---@return string output both standard output and standard error
---@return integer status
function shell.run(words)
  local quoted = {}
  for i, word in ipairs(words) do quoted[i] = "'" .. word:gsub("'", [['\'']]) .. "'" end
  local pipe = assert(io.popen(table.concat(quoted, " ") .. " 2>&1"))
  local output = pipe:read "a"
  local _, how, status = pipe:close()
  return output, how == "exit" and status or 128 + status
end

---Raises an error that holds the output unless the program succeeds.
---@param words string[]
---@return string output
function shell.check(words)
  local output, status = shell.run(words)
  if status ~= 0 then error(("%s exited with %d:\n%s"):format(words[1], status, output), 0) end
  return output
end

return shell
