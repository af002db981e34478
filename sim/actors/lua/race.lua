-- The scenario of `riffle race`.
local riffle = require "riffle"

---@class Race
---@field name string
---@field words string[]
---@field env table<string, string>
---@field allow string[]
---@field times integer
---@field schema? string
---@field documents? string
---@field rules? string
local race = ...

local program = { env = race.env, allow = race.allow, table.unpack(race.words) }

riffle.scenario {
  name = race.name,
  store = race.schema and "postgres" or "firestore",
  rules = race.rules,
  serial = true,
  setup = function(db)
    if race.schema then return db:migrate(race.schema) end
    for path, fields in pairs(riffle.read_json(race.documents)) do db:set(path, fields) end
  end,
  actors = { copy = riffle.times(race.times, riffle.command(program)) },
}
