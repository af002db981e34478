-- A write that fails with 40001 dooms nothing, so code that catches the error can still commit.
local riffle = require "riffle"

local SKEW = "INSERT INTO t SELECT count(*) FROM t"

riffle.scenario {
  name = "bug: holds: a commit after a caught serialization failure",
  store = "postgres",
  isolation = "serializable",
  setup = function(db) db:exec "CREATE TABLE t (n bigint)" end,
  actors = {
    plain = function(db) return (pcall(db.exec, db, SKEW)) end,
    careless = function(db)
      db:exec "BEGIN; SELECT FROM t; SAVEPOINT s"
      local inserted = pcall(db.exec, db, SKEW)
      if not inserted then db:exec "ROLLBACK TO s" end
      return pcall(db.exec, db, "COMMIT") and not inserted
    end,
  },
  invariants = { holds = function(_, results) return not results.careless end },
}
