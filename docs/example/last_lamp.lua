-- Three customers want the last lamp. Take FOR UPDATE out of shop.c to see it sold twice.
local riffle = require "riffle"
local shop = require "shop"

local function buyer(name)
  return function(db) return shop.buy(db, name, "lamp") end
end

riffle.scenario {
  name = "the last lamp",
  store = "postgres",
  setup = function(db) db:exec(riffle.read_file "schema.sql") end,
  actors = { alice = buyer "alice", bob = buyer "bob", carol = buyer "carol" },
  faults = { aborts = 1 },
  invariants = {
    ["sold once"] = function(db)
      local orders = #db:query("SELECT customer FROM orders")
      return orders == 1, orders .. " orders"
    end,
    ["one receipt"] = function(db) return #db:emitted("receipt") == 1 end,
  },
}
