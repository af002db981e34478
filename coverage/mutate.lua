-- Applies each mutant to a temporary copy, and names the invariant or case that kills it.
--
--   lua5.4 coverage/mutate.lua RIFFLE MUTANTS [TEXT]
--
-- TEXT keeps the mutants whose name holds it. Exits with 1 if a mutant survives. Exits with 2 if
-- one does not apply, does not compile or cannot be judged: none of those is a kill.
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local cjson = require "cjson"
local shell = require "shell"

---@class Part a folder that mutants change
---@field module string? the Lua module that is built from it
---@field judges string[] folders of scenarios and suites

---@class Judge one scenario file or suite
---@field path string
---@field cost number states that the unchanged code needs
---@field expected table<string, boolean> what the unchanged code violates as well

---@type table<string, Part>
local PARTS = {
  ["reference/lanterns"] = { module = "lanterns", judges = { "scenarios/accept" } },
  ["reference/liveness"] = { module = "liveness", judges = { "scenarios/liveness" } },
  ["rules/lantern"] = { judges = { "rules/lantern", "scenarios/accept" } },
}

local riffle, mutants_path, only = arg[1], arg[2], arg[3] or ""

---@param folder string
---@param pattern string
---@return string[]
local function files_in(folder, pattern)
  local files = {}
  for path in shell.check({ "find", folder, "-name", pattern }):gmatch "[^\n]+" do
    files[#files + 1] = path
  end
  table.sort(files)
  return files
end

---Runs scenarios or suites with the modules of `root`, and returns the report.
---@param root string
---@param paths string[]
---@return table report
---@return boolean passed
local function consult(root, paths)
  local command = paths[1]:find "%.json$" and "rules test" or "run"
  local script = ('root=$1; shift; LUA_CPATH="$root/?.so" "$0" %s --json "$@" >"$root/report"')
  local errors, status = shell.run { "sh", "-c", script:format(command), riffle, root,
    table.unpack(paths) }
  if status > 1 then error(("riffle exited with %d:\n%s"):format(status, errors), 0) end
  local report <close> = assert(io.open(root .. "/report"))
  return cjson.decode(report:read "a"), status == 0
end

---Runs a folder on the unchanged code, which must pass. Returns its judges, the cheapest first.
---@param root string
---@param folder string
---@return Judge[]
local function find_judges(root, folder)
  local suites = files_in(folder, "*.json")
  local report, passed = consult(root, #suites > 0 and suites or { folder })
  if not passed then error(folder .. " fails without any mutant", 0) end
  local judges, by_path = {}, {}
  for _, entry in ipairs(report.suites or report.scenarios) do
    local judge = by_path[entry.file] or { path = entry.file, cost = 0, expected = {} }
    if not by_path[entry.file] then table.insert(judges, judge) end
    by_path[entry.file] = judge
    judge.cost = judge.cost + (entry.states or 0)
    for _, violation in ipairs(entry.violations or {}) do
      judge.expected[entry.name .. violation.name] = true
    end
  end
  table.sort(judges, function(a, b)
    return a.cost < b.cost or a.cost == b.cost and a.path < b.path
  end)
  return judges
end

---What in a failed report did the killing.
---@param judge Judge
---@param report table
---@return string
local function killer(judge, report)
  for _, case in ipairs(report.suites and report.suites[1].cases or {}) do
    if case.expect ~= case.actual then return ('the case "%s"'):format(case.name) end
  end
  for _, scenario in ipairs(report.scenarios or {}) do
    for _, violation in ipairs(scenario.violations) do
      if not judge.expected[scenario.name .. violation.name] then
        return ('"%s"'):format(violation.name)
      end
    end
  end
  return "an expected violation that is gone"
end

---@param path string
---@param mutant string[]
local function apply(path, mutant)
  local original <close> = assert(io.open(path))
  local text = original:read "a"
  for i = 3, #mutant, 2 do
    local first, last = text:find(mutant[i], 1, true)
    if not first or text:find(mutant[i], first + 1, true) then
      error(("it does not apply: %s must hold `%s` once"):format(mutant[2], mutant[i]), 0)
    end
    text = text:sub(1, first - 1) .. mutant[i + 1] .. text:sub(last + 1)
  end
  local changed <close> = assert(io.open(path, "w"))
  assert(changed:write(text))
end

---@param root string
---@param folder string
---@param module string
local function build(root, folder, module)
  local output, status = shell.run { "sh", "-c", '${CC:-cc} "$@"', "cc", "-std=c11", "-shared",
    "-fPIC", "-Werror", "-Isim/include", "-o", ("%s/%s.so"):format(root, module),
    table.unpack(files_in(root .. "/" .. folder, "*.c")) }
  if status ~= 0 then error("it does not compile:\n" .. output, 0) end
end

---Calls `action` with a temporary folder and `argument`, as pcall would.
---@param action fun(root: string, argument: any): any
---@param argument any
---@return boolean, any
local function in_temporary_folder(action, argument)
  local root = shell.check({ "mktemp", "-d" }):match "[^\n]+"
  local done, result = pcall(action, root, argument)
  shell.check { "rm", "-rf", root }
  return done, result
end

---@param message string
local function give_up(message)
  io.stderr:write("error: ", message, "\n")
  os.exit(2)
end

local judges_in = {}

---@param part Part
---@return Judge[]
local function judges_of(part)
  local all = {}
  for _, folder in ipairs(part.judges) do
    if not judges_in[folder] then
      local found, judges = in_temporary_folder(find_judges, folder)
      judges_in[folder] = found and judges or give_up(judges)
    end
    table.move(judges_in[folder], 1, #judges_in[folder], #all + 1, all)
  end
  return all
end

---@param mutant string[]
---@return "killed"|"SURVIVED"|"ERROR" verdict
---@return string detail
local function try(mutant)
  local folder = mutant[2]:match "(.*)/"
  local part = PARTS[folder] or give_up("no scenarios are known for " .. mutant[2])
  local judges = judges_of(part)
  local judged, detail = in_temporary_folder(function(root)
    shell.check { "cp", "-R", "--parents", "reference", "rules/lantern", "scenarios", root }
    apply(root .. "/" .. mutant[2], mutant)
    if part.module then build(root, folder, part.module) end
    for _, judge in ipairs(judges) do
      local report, passed = consult(root, { root .. "/" .. judge.path })
      if not passed then return ("%s in %s"):format(killer(judge, report), judge.path) end
    end
  end)
  return not judged and "ERROR" or detail and "killed" or "SURVIVED", detail or mutant[2]
end

if not mutants_path then give_up "usage: mutate.lua RIFFLE MUTANTS [TEXT]" end
local tally = { killed = 0, SURVIVED = 0, ERROR = 0 }
for _, mutant in ipairs(dofile(mutants_path)) do
  if mutant[1]:find(only, 1, true) then
    local verdict, detail = try(mutant)
    tally[verdict] = tally[verdict] + 1
    print(("%-8s %-37s %s"):format(verdict, mutant[1], detail))
  end
end
if tally.killed + tally.SURVIVED + tally.ERROR == 0 then give_up "no mutant has such a name" end
print(("%d killed, %d survived, %d errors"):format(tally.killed, tally.SURVIVED, tally.ERROR))
os.exit(tally.ERROR > 0 and 2 or tally.SURVIVED == 0)
