-- How a search grows with things that should not make it grow.
--
--   --set rows=N     rows of setup, of which the actors touch only a few
--   --set actors=N   actors that each transfer between two rows of their own
--   --set shared=N   in their place, N actors that contend for the same rows
local riffle = require "riffle"

local params = riffle.params
local rows, count, shared = params.rows or 100, params.actors or 1, params.shared

---@param from integer
---@param to integer
---@return fun(db: riffle.Db): integer
local function transfer(from, to)
  return function(db)
    return db:transaction(function(tx)
      local balance = tx:query("SELECT balance FROM accounts WHERE id = $1", from)[1].balance
      tx:exec("UPDATE accounts SET balance = balance - 1 WHERE id = $1", from)
      tx:exec("UPDATE accounts SET balance = balance + 1 WHERE id = $1", to)
      return balance
    end)
  end
end

local actors = {}
for i = 1, shared or count do
  actors["transfer" .. i] = shared and transfer(1 + i % 2, 3) or transfer(2 * i - 1, 2 * i)
end

riffle.scenario {
  name = "scale benchmark",
  store = "postgres",
  setup = function(db)
    db:exec "CREATE TABLE accounts (id int PRIMARY KEY, balance int NOT NULL)"
    db:exec("INSERT INTO accounts SELECT n, 100 FROM generate_series(1, $1::int) AS n", rows)
  end,
  actors = actors,
  invariants = {
    ["no money is lost"] = function(db)
      return db:query("SELECT sum(balance)::int AS total FROM accounts")[1].total == 100 * rows
    end,
  },
}
