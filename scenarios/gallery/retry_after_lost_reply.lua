-- One customer pays once. There is no second actor: the network is enough.
local riffle = require "riffle"

---@param name string
---@param pay fun(tx: riffle.Db)
---@param expect riffle.Expect?
local function scenario(name, pay, expect)
  riffle.scenario {
    name = "a retry after a lost reply: " .. name,
    store = "firestore",
    faults = { lost_replies = 1 },
    setup = function(db) db:set("wallets/kit", { balance = 100 }) end,
    actors = { customer = function(db) db:transaction(pay) end },
    invariants = {
      ["charged once"] = function(db)
        local balance = db:get("wallets/kit").balance
        return balance == 70, "the balance is " .. balance
      end,
    },
    expect = expect,
  }
end

---@param tx riffle.Db
local function charge(tx)
  tx:update("wallets/kit", { balance = tx:get("wallets/kit").balance - 30 })
end

-- The commit lands but its reply is lost, and the SDK runs the callback again without being asked.
scenario("bug", charge, { violation = "charged once" })

-- Record the request's id in the same commit, so that a second run finds it.
scenario("fix", function(tx)
  if tx:get "payments/request-1" then return end
  charge(tx)
  tx:create("payments/request-1", { amount = 30 })
end)
