-- Compares the LuaLS definitions with what the binding really has.
local riffle = require "riffle"

local definitions = riffle.read_file "../templates/riffle.lua"

local function listed(set)
  local names = {}
  for name in pairs(set) do names[#names + 1] = name end
  return table.concat(names, " ")
end

local function matches(text, pattern, set)
  set = set or {}
  for name in text:gmatch(pattern) do set[name] = true end
  return set
end

local FIELD = "@field ([%w_]+)"

local function fields_of(class)
  return matches(definitions:match("@class " .. class .. "\n(.-)\n\n"), FIELD)
end

local function same(real, defined)
  real, defined = listed(real), listed(defined)
  return real == defined, ("the binding has [%s], the definitions [%s]"):format(real, defined)
end

-- The keys of each table that the binding checks, and those of each exact class.
local function key_lists()
  local real, defined = {}, {}
  for file in riffle.params.sources:gmatch "%S+" do
    for keys in riffle.read_file("../../../" .. file):gmatch " KEYS%[%] = (%b{})" do
      real["{" .. listed(matches(keys, '"(.-)"')) .. "}"] = true
    end
  end
  for class in definitions:gmatch "@class %(exact%) (.-)\n\n" do
    defined["{" .. listed(matches(class, FIELD)) .. "}"] = true
  end
  return real, defined
end

riffle.scenario {
  name = "definitions",
  store = "firestore",
  setup = function(db) db:set("things/a", { n = 1 }) end,
  actors = {
    writer = function(db)
      db:set("things/a", { n = 2 })
      db:emit("document", db:query("things", { times = true })[1])
      return select(2, pcall(db.create, db, "things/a", {}))
    end,
  },
  triggers = { ["things/{id}"] = function(db, event) db:emit("event", event) end },
  invariants = {
    module = function()
      return same(riffle, matches(definitions, "function riffle%.([%w_]+)", fields_of "riffle"))
    end,
    handle = function(db)
      return same(getmetatable(db).__index, matches(definitions, "function Db:([%w_]+)"))
    end,
    options = function() return same(key_lists()) end,
    event = function(db) return same(db:emitted("event")[1], fields_of "riffle.Event") end,
    document = function(db) return same(db:emitted("document")[1], fields_of "riffle.Document") end,
    error = function(_, results) return same(results.writer, fields_of "riffle.Error") end,
  },
}
