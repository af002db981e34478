-- Two people withdraw 60 from an account that holds 100. Can both succeed?
--
-- They can: a plain SELECT takes no lock, so both see 100 before either writes.
-- To fix it, end the SELECT in `withdraw` with FOR UPDATE, and run riffle again.
local riffle = require "riffle"

-- The code under test. Put your own statements here.
---@param db riffle.Db
local function withdraw(db)
  return db:transaction(function(tx)
    local account = tx:query("SELECT balance FROM accounts WHERE id = $1", 1)[1]
    if account.balance < 60 then return "refused" end
    tx:exec("UPDATE accounts SET balance = balance - $2 WHERE id = $1", 1, 60)
    return "paid"
  end)
end

riffle.scenario {
  name = "two withdrawals",
  store = "postgres",

  -- To load your own tables: db:exec(riffle.read_file "schema.sql")
  setup = function(db)
    db:exec "CREATE TABLE accounts (id int PRIMARY KEY, balance int NOT NULL)"
    db:exec "INSERT INTO accounts VALUES (1, 100)"
  end,

  -- Each actor has a connection. riffle tries every order of their statements.
  actors = { alice = withdraw, bob = withdraw },

  -- These must hold at the end of every schedule.
  invariants = {
    ["never overdrawn"] = function(db)
      local balance = db:query("SELECT balance FROM accounts")[1].balance
      return balance >= 0, "the balance is " .. balance
    end,
  },

  -- These must hold at the end of some schedule, so that a fix cannot pass by paying nobody.
  reachable = {
    ["alice is paid"] = function(_, results) return results.alice == "paid" end,
    ["bob is paid"] = function(_, results) return results.bob == "paid" end,
  },
}
