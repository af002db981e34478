-- Declares the scenario that plays a recorded case.
local riffle = require "riffle"

local GIVES =
  { SELECT = "rows", SHOW = "rows", INSERT = "count", UPDATE = "count", DELETE = "count" }

local function kind_of(sql)
  local outline = sql:upper():gsub("%b()", " ")
  if outline:find "RETURNING" then return "rows" end
  for word in outline:gmatch "[%w_]+" do
    if GIVES[word] or not outline:find "^WITH" then return GIVES[word] end
  end
end

local function perform(db, sql)
  local kind = kind_of(sql)
  if kind == "rows" then return db:query(sql) end
  local count = db:exec(sql)
  return kind == "count" and count or "ok"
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
    granularity = riffle.params.granularity,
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
