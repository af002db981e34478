-- Two transfers go in opposite directions.
local riffle = require "riffle"

local ADD = "UPDATE accounts SET balance = balance + $2 WHERE id = $1"

---@param name string
---@param transfer fun(tx: riffle.Db, from: integer, to: integer)
---@param expect riffle.Expect?
local function scenario(name, transfer, expect)
  riffle.scenario {
    name = "lock-order deadlock: " .. name,
    store = "postgres",
    setup = function(db)
      db:exec [[
        CREATE TABLE accounts (id int PRIMARY KEY, balance int NOT NULL);
        INSERT INTO accounts VALUES (1, 100), (2, 100)]]
    end,
    actors = {
      alice = function(db) db:transaction(function(tx) transfer(tx, 1, 2) end) end,
      bob = function(db) db:transaction(function(tx) transfer(tx, 2, 1) end) end,
    },
    invariants = {
      ["both transfers land"] = function(db)
        return #db:query "SELECT id FROM accounts WHERE balance = 100" == 2
      end,
    },
    expect = expect,
  }
end

-- Each holds the account that it pays from, and waits for the other's.
scenario("bug", function(tx, from, to)
  tx:exec(ADD, from, -10)
  tx:exec(ADD, to, 10)
end, { violation = "uncaught error", message = "40P01" })

-- Take both locks first, in an order that everybody follows.
scenario("fix", function(tx, from, to)
  tx:query("SELECT id FROM accounts WHERE id IN ($1, $2) ORDER BY id FOR UPDATE", from, to)
  tx:exec(ADD, from, -10)
  tx:exec(ADD, to, 10)
end)
