-- Two deposits each append the new balance to a ledger, whose newest row is the current one.
local riffle = require "riffle"

---@param name string
---@param order string
---@param expect riffle.Expect?
local function scenario(name, order, expect)
  local newest = "SELECT balance FROM ledger ORDER BY " .. order .. " LIMIT 1"
  local function deposit(db)
    db:transaction(function(tx)
      tx:query "SELECT pg_advisory_xact_lock(1)"
      tx:exec("INSERT INTO ledger (balance) VALUES ($1)", tx:query(newest)[1].balance + 10)
    end)
  end
  riffle.scenario {
    name = "newest by now(): " .. name,
    store = "postgres",
    setup = function(db)
      db:exec [[
        CREATE TABLE ledger (id serial PRIMARY KEY, balance int, at timestamptz DEFAULT now());
        INSERT INTO ledger (balance, at) VALUES (0, '2020-01-01')]]
    end,
    actors = { alice = deposit, bob = deposit },
    invariants = { ["both count"] = function(db) return db:query(newest)[1].balance == 20 end },
    expect = expect,
  }
end

-- now() is the start of the transaction, and the one that started first may get the lock last.
scenario("bug", "at DESC, id DESC", { violation = "both count" })

-- The id is drawn under the lock, so it follows the order of the writes.
scenario("fix", "id DESC")
