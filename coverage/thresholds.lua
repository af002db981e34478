-- What `make coverage` demands, in percent. A file belongs to the first area whose prefix it has.
return {
  areas = {
    { name = "reference/", prefix = "reference/", lines = 100, branches = 95 },
    -- A line of a rules file is an allow, and a branch is an operand seen true or seen false.
    { name = "Lantern rules", prefix = "rules/lantern/", lines = 100, branches = 0 },
    { name = "everything else", prefix = "", lines = 90, branches = 80 },
  },
  -- Lines that the scenarios alone must run, each found by a piece of its text.
  reached_by_scenarios = {
    { file = "reference/liveness/check.c", text = "lost the race" },
  },
}
