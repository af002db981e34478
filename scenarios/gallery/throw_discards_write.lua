-- An invitation runs out. Whoever is told so must leave it marked as expired.
local riffle = require "riffle"

---@param name string
---@param accept fun(db: riffle.Db): string
---@param expect riffle.Expect?
local function scenario(name, accept, expect)
  riffle.scenario {
    name = "a throw discards a wanted write: " .. name,
    store = "firestore",
    setup = function(db) db:set("invites/i1", { state = "open", expires = db:now() + 60 }) end,
    actors = { guest = accept, clock = function(db) db:advance(61) end },
    invariants = {
      ["the answer is what is stored"] = function(db, results)
        local state = db:get("invites/i1").state
        return state == results.guest, ("told %s, stored %s"):format(results.guest, state)
      end,
    },
    reachable = { ["it runs out"] = function(_, results) return results.guest == "expired" end },
    expect = expect,
  }
end

---@param tx riffle.Db
---@return string
local function settle(tx)
  local state = tx:get("invites/i1").expires < tx:now() and "expired" or "accepted"
  tx:update("invites/i1", { state = state })
  return state
end

-- Writes are held until the commit, and an error skips the commit.
scenario("bug", function(db)
  local _, answer = pcall(db.transaction, db, function(tx)
    if settle(tx) == "expired" then error("expired", 0) end
    return "accepted"
  end)
  return answer
end, { violation = "the answer is what is stored" })

-- Return the refusal from the callback. If it has to be an error, raise it after the commit.
scenario("fix", function(db) return db:transaction(settle) end)
