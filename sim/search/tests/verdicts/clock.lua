-- now() is the start of the transaction, and two transactions start at different times.
local riffle = require "riffle"
local function touch(db)
  db:transaction(function(tx)
    tx:exec "UPDATE pages SET edits = edits + 1, edited_at = now() WHERE id = 1" end)
end
riffle.scenario {
  name = "bug: edited_at never goes back: the earlier transaction commits last",
  store = "postgres",
  setup = function(db)
    db:exec "CREATE TABLE pages (id int PRIMARY KEY, edits int, edited_at timestamptz)"
    db:exec "INSERT INTO pages VALUES (1, 0, '2020-01-01')"
  end,
  actors = { a = touch, b = touch },
  always = {
    ["edited_at never goes back"] = function(db, previous)
      local sql = "SELECT edited_at FROM pages"
      return db:query(sql)[1].edited_at >= previous:query(sql)[1].edited_at
    end,
  },
}
