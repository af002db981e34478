-- A double click likes a post twice. The post keeps a count of its likes.
local riffle = require "riffle"

local LIKED = "SELECT post FROM likes WHERE post = 1 AND fan = 'kit'"
local LIKE = "INSERT INTO likes VALUES (1, 'kit') ON CONFLICT DO NOTHING"
local COUNT = "UPDATE posts SET likes = likes + 1 WHERE id = 1"

---@param name string
---@param like fun(tx: riffle.Db)
---@param expect riffle.Expect?
local function scenario(name, like, expect)
  riffle.scenario {
    name = "DO NOTHING counted as a write: " .. name,
    store = "postgres",
    setup = function(db)
      db:exec [[
        CREATE TABLE posts (id int PRIMARY KEY, likes int NOT NULL);
        CREATE TABLE likes (post int REFERENCES posts, fan text, PRIMARY KEY (post, fan));
        INSERT INTO posts VALUES (1, 0)]]
    end,
    actors = { click = riffle.times(2, function(db) db:transaction(like) end) },
    invariants = {
      ["one like, counted once"] = function(db)
        local count = db:query("SELECT likes FROM posts")[1].likes
        return count == 1 and #db:query(LIKED) == 1, "the count is " .. count
      end,
    },
    expect = expect,
  }
end

-- The key keeps the rows at one. But the loser's INSERT succeeds too, and it counts a like.
scenario("bug", function(tx)
  if #tx:query(LIKED) > 0 then return end
  tx:exec(LIKE)
  tx:exec(COUNT)
end, { violation = "one like, counted once" })

-- Count what was written.
scenario("fix", function(tx)
  if tx:exec(LIKE) == 1 then tx:exec(COUNT) end
end)
