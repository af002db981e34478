-- A scenario for each of `count` random programs of `grammar` from `seed` on. `show` prints
-- their SQL.
-- With `alone`, the model cannot run them, so a search on a server gets no help from it.
-- With `open`, every order and plan is tried.
local riffle = require "riffle"
local generate = require(riffle.params.grammar or "grammar")
local granularity = riffle.params.granularity or "statement"

local function perform(db, sql)
  if sql:find "^SELECT" or sql:find "RETURNING" or sql:find "^WITH" then return db:query(sql) end
  return db:exec(sql)
end

local function actor(script, goes_on)
  return function(db)
    local results = {}
    for i, sql in ipairs(script) do
      local done, result = pcall(perform, db, sql)
      results[i] = done and result or "error:" .. result.code
      if not done and not goes_on then
        -- Under a savepoint, the error has left the earlier writes standing.
        if table.concat(script, " ", 1, i):find "SAVEPOINT" then db:exec "ROLLBACK" end
        break
      end
    end
    return results
  end
end

local first, show, alone = riffle.params.seed or 1, riffle.params.show, riffle.params.alone
for seed = first, first + (riffle.params.count or 1) - 1 do
  local program = generate(seed)
  local actors = {}
  if show then print(table.concat(program.setup, ";\n") .. ";") end
  for name, script in pairs(program.actors) do
    actors[name] = actor(script, program.goes_on)
    if show then print(name .. ": " .. table.concat(script, "\n   ")) end
  end
  riffle.scenario {
    name = ("seed %d, %s"):format(seed, program.isolation),
    store = "postgres",
    isolation = program.isolation,
    granularity = granularity,
    assume = riffle.params.open and {} or { "key order", "simple plans" },
    setup = function(db)
      if alone then db:exec "SELECT FROM pg_stat_activity" end
      for _, sql in ipairs(program.setup) do db:exec(sql) end
    end,
    actors = actors,
    observe = function(db)
      local tables = {}
      for i, sql in ipairs(program.observe) do tables[i] = db:query(sql) end
      return tables
    end,
  }
end
