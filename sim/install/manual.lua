-- Writes the man page to standard output. The part about each command is made from its --help, so
-- the two cannot differ.
--
--   lua5.4 sim/install/manual.lua RIFFLE TEMPLATE
local riffle, template = table.unpack(arg)

---@param words string
---@return string
local function ask(words)
  local pipe = assert(io.popen(("'%s' %s"):format(riffle, words)))
  local answer = pipe:read "a"
  assert(pipe:close())
  return answer
end

---@param text string
---@return string
local function roff(text)
  return (text:gsub("\\", "\\e"):gsub("%-", "\\-"):gsub("%f[^\n\0][.']", "\\&%0"))
end

---@param list string lines of an option and its meaning, two or more spaces apart
---@return string
local function options(list)
  local entries = {}
  for option, meaning in list:gmatch " +(%-.-)  +([^\n]+)" do
    table.insert(entries, (".TP\n.B %s\n%s"):format(roff(option), roff(meaning)))
  end
  return table.concat(entries, "\n")
end

---How each headed paragraph of a help text is set.
---@type table<string, fun(body: string): string?>
local HEADED = {
  ["Usage"] = function(body) return (".SS %s"):format(roff(body:match "^ *(.*)")) end,
  ["Help Options"] = function() return nil end,
  ["Application Options"] = options,
  ["Examples"] = function(body) return (".PP\nExamples:\n.EX\n%s\n.EE"):format(roff(body)) end,
}

local parts = {}
for command in ask("--help"):gmatch "\n  (%l[%l ]-) [%u ]" do
  for paragraph in (ask(command .. " --help") .. "\n\n"):gmatch "([^\n].-)\n\n" do
    local heading, body = paragraph:match "^([%a ]+):\n(.*)"
    if HEADED[heading] then
      parts[#parts + 1] = HEADED[heading](body)
    else
      parts[#parts + 1] = ".PP\n" .. roff(paragraph)
    end
  end
end

local page = assert(io.open(template)):read "a"
io.write((page:gsub("@(%u+)@", {
  VERSION = ask("--version"):match "[^\n]*",
  COMMANDS = table.concat(parts, "\n"),
})))
