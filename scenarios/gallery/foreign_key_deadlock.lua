-- Two people comment on a post, which keeps a count of its comments.
local riffle = require "riffle"

---@param name string
---@param lock string
---@param expect riffle.Expect?
local function scenario(name, lock, expect)
  ---@param db riffle.Db
  local function comment(db)
    db:transaction(function(tx)
      tx:exec "INSERT INTO comments (post) VALUES (1)"
      local post = tx:query("SELECT comments FROM posts WHERE id = 1 " .. lock)[1]
      tx:exec("UPDATE posts SET comments = $1 WHERE id = 1", post.comments + 1)
    end)
  end

  riffle.scenario {
    name = "foreign-key deadlock: " .. name,
    store = "postgres",
    setup = function(db)
      db:exec [[
        CREATE TABLE posts (id int PRIMARY KEY, comments int NOT NULL);
        CREATE TABLE comments (id serial PRIMARY KEY, post int NOT NULL REFERENCES posts);
        INSERT INTO posts VALUES (1, 0)]]
    end,
    actors = { alice = comment, bob = comment },
    invariants = {
      ["both are counted"] = function(db)
        return db:query("SELECT comments FROM posts")[1].comments == 2
      end,
    },
    expect = expect,
  }
end

-- Each INSERT takes FOR KEY SHARE on the post, and each FOR UPDATE then waits for the other's.
scenario("bug", "FOR UPDATE", { violation = "uncaught error", message = "40P01" })

-- This lock keeps other writers out too, but promises to leave the key alone.
scenario("fix", "FOR NO KEY UPDATE")
