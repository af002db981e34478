-- Two doctors are on call. Each may leave as long as the other stays.
local riffle = require "riffle"

local ON_CALL = "SELECT name FROM doctors WHERE on_call"

---@param name string
---@param options riffle.TransactionOptions
---@param expect riffle.Expect?
local function scenario(name, options, expect)
  ---@param doctor string
  local function leave(doctor)
    return function(db)
      return db:transaction(function(tx)
        if #tx:query(ON_CALL) < 2 then return "stays" end
        tx:exec("UPDATE doctors SET on_call = false WHERE name = $1", doctor)
        return "leaves"
      end, options)
    end
  end

  riffle.scenario {
    name = "write skew: " .. name,
    store = "postgres",
    setup = function(db)
      db:exec [[
        CREATE TABLE doctors (name text PRIMARY KEY, on_call boolean NOT NULL);
        INSERT INTO doctors VALUES ('alice', true), ('bob', true)]]
    end,
    actors = { alice = leave "alice", bob = leave "bob" },
    always = { ["somebody is on call"] = function(db) return #db:query(ON_CALL) > 0 end },
    reachable = { ["bob can leave"] = function(_, results) return results.bob == "leaves" end },
    expect = expect,
  }
end

-- Repeatable read stops two writes to one row. These write different rows, so both commit.
scenario("bug", { isolation = "repeatable read" }, { violation = "somebody is on call" })

-- Serializable also follows what was read. It fails one of them with 40001, so retry.
scenario("fix", { isolation = "serializable", attempts = 2 })
