-- Checks that includes follow the layers, and that no type name is defined in two headers.
--
--   lua check-layers.lua LAYERS FILE...

local faults = 0

---@param format string
local function fault(format, ...)
  io.stderr:write(format:format(...), "\n")
  faults = faults + 1
end

---@param path string
---@return table<string, table<string, true>> reach from each layer to those that it may include
local function read_layers(path)
  local reach = {}
  for line in io.lines(path) do
    local name, rest = line:match "^([^#%s]%S*)(.*)"
    if name then
      local allowed = { [name] = true }
      for lower in rest:gmatch "%S+" do
        if not reach[lower] then fault("%s: %s must come before %s", path, lower, name) end
        for layer in pairs(reach[lower] or {}) do allowed[layer] = true end
      end
      reach[name] = allowed
    end
  end
  return reach
end

local reach = read_layers(arg[1])

---@param path string
---@return string? layer the longest name that the path starts with
local function layer_of(path)
  local found
  for name in pairs(reach) do
    if path:sub(1, #name) == name and #name > #(found or "") then found = name end
  end
  return found
end

---@param path string
---@param text string
local function check_includes(path, text)
  local layer = layer_of(path)
  if not layer then return fault("%s: it is in no layer of %s", path, arg[1]) end
  for header in text:gmatch '#include "([^"\n]*/[^"\n]*)"' do
    if not reach[layer][layer_of(header) or header] then
      fault("%s: %s may not include %s", path, layer, header)
    end
  end
end

local headers = {} ---@type table<string, string> from a type's name to where it is defined

---@param path string
---@param text string
local function check_types(path, text)
  for definition in text:gsub("/%*.-%*/", ""):gsub("%b{}", " "):gmatch "\ntypedef([^;]*);" do
    local name = definition:match "%(%*([%w_]+)%)" or definition:match "([%w_]+)%s*%b()%s*$"
      or definition:match "([%w_]+)%s*$"
    if name and (headers[name] or path) ~= path then
      fault("%s: the type %s is also defined in %s", path, name, headers[name])
    end
    headers[name or ""] = path
  end
end

if #arg < 2 then fault "no files were given" end
for i = 2, #arg do
  local path = arg[i]
  local text = assert(io.open(path)):read "a"
  if not path:find "/tests/" then check_includes(path, text) end
  if path:find "%.h$" then check_types(path, text) end
end
os.exit(faults == 0)
