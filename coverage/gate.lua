-- The coverage gate. Exits with 1, and names what is uncovered, if a threshold is missed.
--
--   lua5.4 coverage/gate.lua THRESHOLDS ALL.info SCENARIOS.info
--
-- ALL.info is what every test reached, and SCENARIOS.info what the scenarios alone did.
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local tracefile = require "tracefile"

local sorted_keys = tracefile.sorted_keys

---@class Tally
---@field hit integer
---@field total integer
---@field missed string[] for each file with a miss, its path and line numbers

---@class Group
---@field lines Tally
---@field branches Tally

local KINDS = { "lines", "branches" }

---@return Group
local function new_group()
  return {
    lines = { hit = 0, total = 0, missed = {} },
    branches = { hit = 0, total = 0, missed = {} },
  }
end

---@param tally Tally
---@param path string
---@param by_line table<integer, integer|table<string, integer>>
local function add_to_tally(tally, path, by_line)
  local missed = {}
  for _, line in ipairs(sorted_keys(by_line)) do
    local runs = by_line[line]
    for _, count in pairs(type(runs) == "table" and runs or { runs }) do
      tally.total = tally.total + 1
      if count > 0 then
        tally.hit = tally.hit + 1
      elseif missed[#missed] ~= line then
        missed[#missed + 1] = line
      end
    end
  end
  if #missed > 0 then table.insert(tally.missed, path .. ": " .. table.concat(missed, " ")) end
end

---@param counts Counts
---@param name_of fun(path: string): string?
---@return table<string, Group>
local function group_by(counts, name_of)
  local groups = {}
  for _, path in ipairs(sorted_keys(counts)) do
    local name = name_of(path)
    if name then
      groups[name] = groups[name] or new_group()
      for _, kind in ipairs(KINDS) do add_to_tally(groups[name][kind], path, counts[path][kind]) end
    end
  end
  return groups
end

---Rounds down, so that only full coverage reads 100.0%.
---@param tally Tally
---@return string
local function figure(tally)
  local tenths = tally.total > 0 and tally.hit * 1000 // tally.total or 1000
  return ("%5.1f%% %5d/%-5d"):format(tenths / 10, tally.hit, tally.total)
end

---@param title string
local function print_heading(title)
  print(("\n%-30s %-20s %s"):format(title, " lines", " branches"))
end

---@param name string
---@param group Group
---@param note string?
local function print_row(name, group, note)
  local row = ("  %-28s %-20s %-20s"):format(name, figure(group.lines), figure(group.branches))
  print(((row .. (note or "")):gsub(" +$", "")))
end

---@param title string
---@param counts Counts
local function print_folders(title, counts)
  local folders = group_by(counts, function(path) return path:match ".*/" or "./" end)
  print_heading(title)
  for _, name in ipairs(sorted_keys(folders)) do print_row(name, folders[name]) end
end

---@param areas {name: string, prefix: string, lines: number, branches: number}[]
---@param counts Counts
---@param failures string[]
local function judge_areas(areas, counts, failures)
  local groups = group_by(counts, function(path)
    for _, area in ipairs(areas) do
      if path:sub(1, #area.prefix) == area.prefix then return area.name end
    end
  end)
  print_heading "The gate"
  for _, area in ipairs(areas) do
    local group = groups[area.name] or new_group()
    print_row(area.name, group, ("needs %g%% and %g%%"):format(area.lines, area.branches))
    if group.lines.total == 0 then table.insert(failures, area.name .. ": nothing was measured") end
    for _, kind in ipairs(KINDS) do
      local tally = group[kind]
      if tally.hit * 100 < area[kind] * tally.total then
        table.insert(failures, ("%s: %s are below %g%%. Uncovered:\n  %s"):format(
          area.name, kind, area[kind], table.concat(tally.missed, "\n  ")))
      end
    end
  end
end

---@param wanted {file: string, text: string}
---@param counts Counts
---@param failures string[]
local function judge_reached(wanted, counts, failures)
  local runs = counts[wanted.file] and counts[wanted.file].lines or {}
  local number = 0
  for line in io.lines(wanted.file) do
    number = number + 1
    if line:find(wanted.text, 1, true) then
      local place = ('%s:%d ("%s")'):format(wanted.file, number, wanted.text)
      print(("  %s ran %d times"):format(place, runs[number] or 0))
      if (runs[number] or 0) == 0 then table.insert(failures, "no scenario reaches " .. place) end
      return
    end
  end
  table.insert(failures, ('no line of %s holds "%s"'):format(wanted.file, wanted.text))
end

if #arg ~= 3 then
  io.stderr:write "usage: gate.lua THRESHOLDS ALL.info SCENARIOS.info\n"
  os.exit(2)
end
local thresholds = dofile(arg[1])
local all, scenarios = tracefile.read({}, arg[2]), tracefile.read({}, arg[3])
local failures = {}

print_folders("All tests", all)
print_folders("The scenarios alone", scenarios)
for _, wanted in ipairs(thresholds.reached_by_scenarios) do
  judge_reached(wanted, scenarios, failures)
end
judge_areas(thresholds.areas, all, failures)

for _, failure in ipairs(failures) do print("\nFAIL " .. failure) end
os.exit(#failures == 0)
