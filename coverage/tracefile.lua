-- Coverage counts by file, read from gcov's JSON or an lcov tracefile, and written as a tracefile.
local cjson = require "cjson"
local shell = require "shell"

---@class FileCounts
---@field lines table<integer, integer> runs by line
---@field branches table<integer, table<string, integer>> runs by line, then by "BLOCK,BRANCH"

---@alias Counts table<string, FileCounts> by path from the root of the repository

local tracefile = {}

local ROOT = shell.check { "pwd", "-P" }:gsub("\n$", "/")

---@generic K
---@param map table<K, any>
---@return K[]
function tracefile.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do keys[#keys + 1] = key end
  table.sort(keys)
  return keys
end

---Tests and system headers are not measured: their counts go to a table that nobody keeps.
---@param counts Counts
---@param path string
---@return FileCounts
local function counts_of(counts, path)
  path = path:sub(1, #ROOT) == ROOT and path:sub(#ROOT + 1) or path:gsub("^%./", "")
  local file = counts[path] or { lines = {}, branches = {} }
  if not (path:find "^/" or path:find "/tests/") then counts[path] = file end
  return file
end

---@param runs table
---@param key integer|string
---@param count number
local function add(runs, key, count)
  runs[key] = (runs[key] or 0) + math.floor(count)
end

---@param file FileCounts
---@param line integer
---@return table<string, integer>
local function branches_on(file, line)
  file.branches[line] = file.branches[line] or {}
  return file.branches[line]
end

---Adds what `gcov --json-format --stdout` printed for one object.
---@param counts Counts
---@param json string
function tracefile.add_gcov(counts, json)
  for _, source in ipairs(cjson.decode(json).files) do
    local file = counts_of(counts, source.file)
    for _, line in ipairs(source.lines) do
      local number = math.floor(line.line_number)
      add(file.lines, number, line.count)
      for i, branch in ipairs(line.branches) do
        add(branches_on(file, number), "0," .. i - 1, branch.count)
      end
    end
  end
end

---Adds the tracefile at `path`.
---@param counts Counts
---@param path string
---@return Counts
function tracefile.read(counts, path)
  local file
  for record in io.lines(path) do
    local kind, rest = record:match "^(%u+):(.*)"
    if kind == "SF" then
      file = counts_of(counts, rest)
    elseif kind == "DA" then
      local line, count = rest:match "^(%d+),(%d+)"
      add(file.lines, tonumber(line), tonumber(count))
    elseif kind == "BRDA" then
      local line, branch, count = rest:match "^(%d+),(.+),(.-)$"
      add(branches_on(file, tonumber(line)), branch, tonumber(count) or 0)
    end
  end
  return counts
end

---@param counts Counts
---@param out file*
function tracefile.write(counts, out)
  for _, path in ipairs(tracefile.sorted_keys(counts)) do
    local file = counts[path]
    out:write("SF:", path, "\n")
    for _, line in ipairs(tracefile.sorted_keys(file.lines)) do
      out:write("DA:", line, ",", file.lines[line], "\n")
      for _, branch in ipairs(tracefile.sorted_keys(file.branches[line] or {})) do
        local runs = file.lines[line] > 0 and file.branches[line][branch] or "-"
        out:write("BRDA:", line, ",", branch, ",", runs, "\n")
      end
    end
    out:write "end_of_record\n"
  end
end

return tracefile
