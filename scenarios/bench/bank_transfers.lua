-- n transfers round a ring of n accounts, each locking its two in order of id.
--   --set n=N
local riffle = require "riffle"

local n = riffle.params.n or 2

local function transfer(from, to, amount)
  return function(db)
    return db:transaction(function(tx)
      local balances = {}
      for _, id in ipairs { math.min(from, to), math.max(from, to) } do
        local rows = tx:query("SELECT balance FROM accounts WHERE id = $1 FOR UPDATE", id)
        balances[id] = rows[1].balance
      end
      if balances[from] < amount then return false end
      tx:exec("UPDATE accounts SET balance = $2 WHERE id = $1", from, balances[from] - amount)
      tx:exec("UPDATE accounts SET balance = $2 WHERE id = $1", to, balances[to] + amount)
      return true
    end)
  end
end

local actors = {}
for i = 1, n do actors[("transfer%02d"):format(i)] = transfer(i, i % n + 1, 10 + i) end

riffle.scenario {
  name = "bank transfers",
  store = "postgres",
  setup = function(db)
    db:exec "CREATE TABLE accounts (id int PRIMARY KEY, balance int NOT NULL CHECK (balance >= 0))"
    db:exec("INSERT INTO accounts SELECT generate_series(1, $1::int), 100", n)
  end,
  actors = actors,
  invariants = {
    ["no money is lost"] = function(db)
      return db:query("SELECT sum(balance)::int AS total FROM accounts")[1].total == 100 * n
    end,
  },
}
