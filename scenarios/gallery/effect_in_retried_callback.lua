-- Two clerks ship the same order, and the customer gets an email.
local riffle = require "riffle"

---@param name string
---@param ship fun(db: riffle.Db)
---@param expect riffle.Expect?
local function scenario(name, ship, expect)
  riffle.scenario {
    name = "an effect in a retried callback: " .. name,
    store = "firestore",
    setup = function(db) db:set("orders/o1", { state = "paid" }) end,
    actors = { clerk = riffle.times(2, ship) },
    invariants = {
      ["one email"] = function(db)
        local count = #db:emitted "email"
        return count == 1, count .. " were sent"
      end,
    },
    expect = expect,
  }
end

-- The loser's commit aborts and its callback runs again, but its email has gone.
scenario("bug", function(db)
  db:transaction(function(tx)
    if tx:get("orders/o1").state ~= "paid" then return end
    tx:update("orders/o1", { state = "shipped" })
    db:emit "email"
  end)
end, { violation = "one email" })

-- Return the decision from the callback, and act on it after the commit.
scenario("fix", function(db)
  local shipped = db:transaction(function(tx)
    if tx:get("orders/o1").state ~= "paid" then return false end
    tx:update("orders/o1", { state = "shipped" })
    return true
  end)
  if shipped then db:emit "email" end
end)
