-- Update times, snapshots and aggregations, as Lua actors use them.
local riffle = require "riffle"

local function setup(db)
  for path, fields in pairs(riffle.read_json "versions.json") do db:set(path, fields) end
end

local function scenario(name, actors, holds, expect)
  riffle.scenario {
    name = name,
    store = "firestore",
    setup = setup,
    actors = actors,
    invariants = { holds = holds },
    expect = expect and { violation = "holds" },
  }
end

local function read(db) return db:get_all({ "jars/a" }, { times = true })[1] end

local function add_one(db)
  local jar = read(db)
  local change = { coins = jar.data.coins + 1 }
  return (pcall(db.update, db, jar.path, change, { update_time = jar.update_time }))
end

local function there_and_back(db)
  db:update("jars/a", { coins = 0 })
  db:update("jars/a", { coins = 5 })
end

scenario("no update is lost", { adders = riffle.times(3, add_one) }, function(db, results)
  local added = 0
  for _, landed in ipairs(results.adders) do added = added + (landed and 1 or 0) end
  return db:get("jars/a").coins == 5 + added
end)

scenario("a change that is undone shows in the update time", {
  a = there_and_back,
  b = function(db)
    db:get "jars/b"
    local first, second = read(db), read(db)
    return first.data.coins == second.data.coins and first.update_time < second.update_time
  end,
}, function(_, results) return not results.b end, "a violation")

local function pour(db)
  db:batch(function(batch)
    batch:update("jars/a", { coins = riffle.increment(-1) })
    batch:update("jars/b", { coins = riffle.increment(1) })
  end)
end

local function add_up(db) return db:get("jars/a").coins + db:get("jars/b").coins end
local function is_whole(_, results) return results.audit == 7 end

scenario("two gets can be torn", { pour = pour, audit = add_up }, is_whole, "a violation")
scenario("a snapshot cannot", {
  pour = pour,
  audit = function(db) return db:read_only(add_up) end,
}, is_whole)
scenario("nor can a sum", {
  pour = pour,
  audit = function(db)
    return db:query("jars", { aggregate = { all = { "sum", "coins" } } }).all
  end,
}, is_whole)

scenario("a snapshot can come before a write to another document", {
  a = function(db) db:update("jars/b", { coins = 3 }) end,
  b = function(db) return db:read_only(add_up) end,
}, function(_, results) return results.b == 8 end, "a violation")
scenario("and after it", {
  a = function(db) return db:read_only(add_up) end,
  b = function(db) db:update("jars/b", { coins = 3 }) end,
}, function(_, results) return results.a == 7 end, "a violation")
