-- Declares the scenario that plays a recorded case.
local riffle = require "riffle"

local function perform(db, sql)
  local verb = sql:match "^%a*"
  if verb == "SELECT" or verb == "WITH" or verb == "SHOW" or sql:find "RETURNING" then
    return db:query(sql)
  end
  local count = db:exec(sql)
  return (verb == "INSERT" or verb == "UPDATE" or verb == "DELETE") and count or "ok"
end

local function actor(statements, goes_on)
  return function(db)
    local results = {}
    for i, sql in ipairs(statements) do
      local ok, result = pcall(perform, db, sql)
      results[i] = ok and result or "error:" .. result.code
      if not ok and not goes_on then
        db:exec "ROLLBACK"
        break
      end
    end
    return results
  end
end

return function(case)
  local actors = {}
  for name, statements in pairs(case.actors) do
    actors[name] = actor(statements, case.continue_on_error)
  end
  riffle.scenario {
    name = case.name,
    store = "postgres",
    isolation = case.isolation,
    setup = function(db)
      for _, sql in ipairs(case.setup) do db:exec(sql) end
    end,
    actors = actors,
    observe = function(db)
      local tables = {}
      for i, sql in ipairs(case.observe) do tables[i] = db:query(sql) end
      return tables
    end,
  }
end
