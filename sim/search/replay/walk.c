#include "sim/search/replay/walk.h"

#include "sim/base/pool.h"

Trail *trail_new(Stage *stage, JudgeOptions options) {
  if (!stage) return NULL;
  Trail *trail = g_new(Trail, 1);
  *trail = (Trail){.stage = stage,
                   .judge = judge_new(stage, options),
                   .trie = trie_new(&stage->runner, (TrieOptions){0})};
  return trail;
}

void trail_free(Trail *trail) {
  if (!trail) return;
  trie_free(trail->trie);
  judge_free(trail->judge);
  stage_free(trail->stage);
  g_free(trail);
}

static void note_breaches(Walk *walk, const Breach *breaches, size_t count) {
  for (size_t i = 0; i < count; i++) {
    Incident incident = {breaches[i], walk->moves->len};
    g_array_append_val(walk->incidents, incident);
  }
}

static void check_step(Walk *walk, const World *before) {
  const Breaches *breaches = judge_step(walk->trail->judge, before, &walk->world);
  if (breaches) note_breaches(walk, breaches->items, breaches->count);
}

/* Runs the player on to its next turn. The first `answer` is NULL. */
static bool advance(Walk *walk, Player *player, const riffle_answer *answer) {
  Trie *trie = walk->trail->trie;
  const Turn *turn = run_repeat(player->run, answer);
  if (!turn) return false;
  answer = answer ? trie_answer(trie, answer) : NULL;
  if (!trie_find(trie, player->task, player->node, answer) && !run_is_innocent(player->run))
    return false;
  player->node = trie_witness(trie, player->task, player->node, answer, turn);
  player->turn = *turn;
  if (turn_is_error(turn)) {
    Breach error = judge_error(walk->trail->stage->pool, player->task.routine, turn);
    note_breaches(walk, &error, 1);
  }
  return player->node != NULL;
}

static bool add_player(Walk *walk, Task task, const char *name) {
  Stage *stage = walk->trail->stage;
  size_t *count = &walk->world.store.count;
  if (!stage_admits(stage, *count + 1, task.routine)) return false;
  if (!name)
    name = riffle_format(stage->pool, "%s +%zu", task.routine->name, *count - stage->seat_count + 1)
               ->text;
  walk->players = g_renew(Player, walk->players, MAX(*count + 1, stage->seat_count));
  Player *player = &walk->players[(*count)++];
  *player = (Player){.task = task, .name = name, .run = run_new(&stage->runner, task)};
  return advance(walk, player, NULL);
}

Walk *walk_new(Trail *trail, bool tracing) {
  Stage *stage = trail->stage;
  if (stage->store->live && trail->used) {
    if (!stage_set_up(stage)) return NULL;
    /* The setup may have drawn other ids this time, so earlier runs say nothing of these. */
    trie_free(trail->trie);
    trail->trie = trie_new(&stage->runner, (TrieOptions){0});
  }
  trail->used = true;
  g_autoptr(Walk) walk = g_new(Walk, 1);
  *walk = (Walk){.trail = trail,
                 .world = {{stage->start.store.shared, walk->sessions, 0}, stage->start.ambient},
                 .moves = moves_new(),
                 .incidents = g_array_new(FALSE, FALSE, sizeof(Incident)),
                 .steps = tracing ? g_array_new(FALSE, FALSE, sizeof(Step)) : NULL};
  check_step(walk, &stage->start);
  for (const Seat *seat = stage->seats; seat < stage->seats + stage->seat_count; seat++) {
    if (!add_player(walk, (Task){seat->routine, NULL}, seat->name)) return NULL;
  }
  return g_steal_pointer(&walk);
}

void walk_free(Walk *walk) {
  if (!walk) return;
  for (size_t i = 0; i < walk->world.store.count; i++) run_free(walk->players[i].run);
  g_free(walk->players);
  g_array_unref(walk->moves);
  g_array_unref(walk->incidents);
  if (walk->steps) g_array_unref(walk->steps);
  g_free(walk);
}

bool walk_has_finished(const Walk *walk, uint32_t actor) {
  return walk->players[actor].turn.kind != TURN_CALL && !walk->sessions[actor];
}

bool walk_is_finished(const Walk *walk) {
  for (uint32_t actor = 0; actor < walk->world.store.count; actor++) {
    if (!walk_has_finished(walk, actor)) return false;
  }
  return true;
}

static Mover mover_of(const Walk *walk, uint32_t actor) {
  const Player *player = &walk->players[actor];
  return (Mover){actor, player->task.routine, &player->turn, player->calls_answered == 0};
}

static bool is_offered(const Walk *walk, uint32_t actor, Fault fault) {
  const Stage *stage = walk->trail->stage;
  if (actor >= walk->world.store.count || stage->guard->halt ||
      !stage_offers(stage, &walk->world, mover_of(walk, actor), fault))
    return false;
  if (stage_phase(stage, &walk->world, actor) == STORE_URGENT) return true;
  for (uint32_t other = 0; other < walk->world.store.count; other++) {
    if (other == actor) continue;
    if (walk->players[other].in_flight && stage_phase(stage, &walk->world, other) == STORE_URGENT)
      return false;
    if (walk->trail->serial && walk->players[other].started && !walk_has_finished(walk, other))
      return false;
  }
  return true;
}

size_t walk_branches(Walk *walk, uint32_t actor, Fault fault) {
  Stage *stage = walk->trail->stage;
  if (!is_offered(walk, actor, fault)) return 0;
  Mover mover = mover_of(walk, actor);
  /* On a real server a move cannot be tried without making it. */
  if (stage->store->live && stage_request(mover, fault)->op <= RIFFLE_OP_CLOSE)
    return stage_phase(stage, &walk->world, actor) != STORE_IN_FLIGHT;
  return stage_move(stage, &walk->world, mover, fault, NULL).count;
}

void walk_list_moves(Walk *walk, GArray *moves) {
  g_array_set_size(moves, 0);
  for (uint32_t actor = 0; actor < walk->world.store.count; actor++) {
    for (Fault fault = FAULT_NONE; fault < FAULT_KINDS; fault++) {
      size_t count = walk_branches(walk, actor, fault);
      for (Move move = {actor, fault, 0}; move.branch < count; move.branch++)
        g_array_append_val(moves, move);
    }
  }
}

void walk_blockers(const Walk *walk, uint32_t actor, bool *blockers) {
  Store *store = walk->trail->stage->store;
  const Turn *turn = &walk->players[actor].turn;
  if (turn->kind == TURN_CALL && turn->request.op < RIFFLE_OP_CLOSE)
    store->methods->blockers(store, walk->world.store, actor, &turn->request, blockers);
}

static bool apply(Walk *walk, Move move, const Effect *effect) {
  const World before = walk->world;
  memcpy(walk->sessions, effect->world.store.sessions, before.store.count * sizeof(void *));
  walk->world.store.shared = effect->world.store.shared;
  walk->world.ambient = effect->world.ambient;
  g_array_append_val(walk->moves, move);
  if (effect->published) check_step(walk, &before);
  Player *player = &walk->players[move.actor];
  if (move.fault == FAULT_REDELIVERY) return add_player(walk, player->task, NULL);
  player->started = true;
  player->in_flight = !effect->answered && move.fault != FAULT_CRASH;
  if (move.fault == FAULT_CRASH) {
    player->turn = (Turn){.kind = TURN_CRASHED};
  } else if (effect->answered && player->turn.kind == TURN_CALL) {
    player->calls_answered++;
    if (!advance(walk, player, &effect->answer)) return false;
  }
  const Routine *triggers = walk->trail->stage->scenario->routines[TASK_TRIGGER].items;
  for (size_t i = 0; i < effect->event_count; i++) {
    const StoreEvent *event = &effect->events[i];
    if (!add_player(walk, (Task){&triggers[event->trigger], event->data}, NULL)) return false;
  }
  return true;
}

bool walk_take(Walk *walk, Move move) {
  Stage *stage = walk->trail->stage;
  if (!is_offered(walk, move.actor, move.fault)) return false;
  Mover mover = mover_of(walk, move.actor);
  Effects effects = stage_move(stage, &walk->world, mover, move.fault, NULL);
  if (move.branch >= effects.count) return false;
  const Effect effect = effects.items[move.branch];
  const Player before = walk->players[move.actor];
  const riffle_request request = *stage_request(mover, move.fault);
  if (!apply(walk, move, &effect) || stage->guard->halt) return false;
  if (!walk->steps) return true;
  Step step = {.move = move,
               .request = request,
               .call = before.calls_answered,
               .resumed = before.in_flight,
               .answered = effect.answered,
               .answer = effect.answer,
               .next = walk->players[move.actor].turn,
               .state = walk->world.store};
  step.state.sessions = pool_blob(stage->pool, walk->sessions, step.state.count * sizeof(void *));
  if (walk->players[move.actor].in_flight) walk_blockers(walk, move.actor, step.blockers);
  g_array_append_val(walk->steps, step);
  return true;
}

bool walk_on(Walk *walk) {
  size_t count = walk->world.store.count;
  guint made = walk->moves->len;
  size_t last = made ? g_array_index(walk->moves, Move, made - 1).actor : 0;
  for (size_t i = 0; i < count; i++) {
    if (walk_take(walk, (Move){.actor = (uint32_t)((last + i) % count)})) return true;
  }
  return false;
}

bool walk_conclude(Walk *walk) {
  const Turn *turns[STORE_MAX_SESSIONS];
  for (uint32_t actor = 0; actor < walk->world.store.count; actor++) {
    if (walk_branches(walk, actor, FAULT_NONE)) return false;
    turns[actor] = &walk->players[actor].turn;
  }
  if (walk->trail->stage->guard->halt) return false;
  if (!walk_is_finished(walk)) {
    Breach stuck = judge_stuck(walk->trail->stage->scenario);
    note_breaches(walk, &stuck, 1);
    return true;
  }
  walk->finale = judge_end(walk->trail->judge, &walk->world, turns);
  const Breaches *breaches = walk->finale ? walk->finale->breaches : NULL;
  if (breaches) note_breaches(walk, breaches->items, breaches->count);
  return true;
}

const Incident *walk_find_incident(const Walk *walk, const Ledger *ledger, const Breach *breach) {
  for (guint i = 0; i < walk->incidents->len; i++) {
    const Incident *incident = &g_array_index(walk->incidents, Incident, i);
    if (ledger_confuses(ledger, &incident->breach, breach)) return incident;
  }
  return NULL;
}

void walk_report(const Walk *walk, Ledger *ledger) {
  if (walk->finale) ledger_note_finale(ledger, walk->finale);
  for (guint i = 0; i < walk->incidents->len; i++) {
    const Incident *incident = &g_array_index(walk->incidents, Incident, i);
    Finding *finding = ledger_note_breach(ledger, &incident->breach);
    if (finding) g_array_append_vals(finding->moves, walk->moves->data, (guint)incident->moves);
  }
}
