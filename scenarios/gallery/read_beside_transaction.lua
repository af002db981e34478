-- Two buyers want the last item in stock.
local riffle = require "riffle"

---@param name string
---@param read fun(db: riffle.Db, tx: riffle.Db): table
---@param expect riffle.Expect?
local function scenario(name, read, expect)
  ---@param db riffle.Db
  local function buy(db)
    return db:transaction(function(tx)
      local item = read(db, tx)
      if item.stock == 0 then return "sold out" end
      tx:update("items/lamp", { stock = item.stock - 1 })
      return "bought"
    end)
  end

  riffle.scenario {
    name = "a read beside the transaction: " .. name,
    store = "firestore",
    setup = function(db) db:set("items/lamp", { stock = 1 }) end,
    actors = { alice = buy, bob = buy },
    invariants = {
      ["it is sold once"] = function(_, results) return results.alice ~= results.bob end,
    },
    expect = expect,
  }
end

-- This read is inside the callback but not in the transaction, so nothing guards what it saw.
scenario("bug", function(db) return db:get "items/lamp" end, { violation = "it is sold once" })

-- Read through the transaction.
scenario("fix", function(_, tx) return tx:get "items/lamp" end)
