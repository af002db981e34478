-- A trigger counts the likes of a post.
local riffle = require "riffle"

---@param name string
---@param count fun(db: riffle.Db, event: table)
---@param expect riffle.Expect?
local function scenario(name, count, expect)
  riffle.scenario {
    name = "a trigger delivered twice: " .. name,
    store = "firestore",
    setup = function(db) db:set("posts/p", { likes = 0 }) end,
    actors = { reader = function(db) db:set("likes/kit", { post = "p" }) end },
    triggers = { ["likes/{id}"] = count },
    invariants = { ["one like"] = function(db) return db:get("posts/p").likes == 1 end },
    expect = expect,
  }
end

-- An event is delivered at least once. The increment is atomic, but it may be made twice.
scenario("bug", function(db) db:update("posts/p", { likes = riffle.increment(1) }) end,
  { violation = "one like" })

-- Record the event's id in the same commit, and leave an event alone that is already there.
scenario("fix", function(db, event)
  db:transaction(function(tx)
    if tx:get("handled/" .. event.id) then return end
    tx:create("handled/" .. event.id, {})
    tx:update("posts/p", { likes = riffle.increment(1) })
  end)
end)
