-- A reader follows a diary by the highest id that it has seen.
local riffle = require "riffle"

local function scenario(name, write)
  riffle.scenario {
    name = name,
    store = "postgres",
    setup = function(db) db:exec "CREATE TABLE diary (id bigserial PRIMARY KEY, line text)" end,
    actors = {
      writer = riffle.times(2, write),
      reader = function(db)
        return db:query("SELECT count(*) AS seen, coalesce(max(id), 0) AS mark FROM diary")[1]
      end,
    },
    invariants = {
      ["no line is passed over"] = function(db, results)
        return #db:query("SELECT id FROM diary WHERE id <= $1",
          results.reader.mark) == results.reader.seen
      end,
    },
  }
end

local APPEND = "INSERT INTO diary (line) VALUES ('rain')"

scenario("bug: no line is passed over: ids are drawn in one order and committed in another",
  function(db) db:exec(APPEND) end)
