#include "sim/stores/postgres/sql/node.h"

static void *allocate(void *arena, size_t size) {
  return arena_alloc(arena, 1, size);
}

static void release(G_GNUC_UNUSED void *arena, G_GNUC_UNUSED void *memory) {}

ProtobufCAllocator node_allocator(Arena *arena) {
  return (ProtobufCAllocator){allocate, release, arena};
}

Node *node_copy(Arena *arena, const Node *node) {
  ProtobufCAllocator allocator = node_allocator(arena);
  g_autofree uint8_t *bytes = g_malloc(protobuf_c_message_get_packed_size(&node->base));
  size_t size = protobuf_c_message_pack(&node->base, bytes);
  return (Node *)protobuf_c_message_unpack(node->base.descriptor, &allocator, size, bytes);
}

Node *node_of_text(Arena *arena, const char *text) {
  PgQuery__String string = PG_QUERY__STRING__INIT;
  Node node = PG_QUERY__NODE__INIT;
  string.sval = (char *)text;
  node.node_case = NODE_KIND(STRING);
  node.string = &string;
  return node_copy(arena, &node);
}

static void collect(const ProtobufCMessage *message, PgQuery__Node__NodeCase kind,
                    GPtrArray *found) {
  const ProtobufCMessageDescriptor *descriptor = message->descriptor;
  if (descriptor == &pg_query__node__descriptor && ((const Node *)message)->node_case == kind)
    g_ptr_array_add(found, (void *)message);
  for (unsigned i = 0; i < descriptor->n_fields; i++) {
    const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
    const void *quantifier = G_STRUCT_MEMBER_P(message, field->quantifier_offset);
    if (field->type != PROTOBUF_C_TYPE_MESSAGE ||
        (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF && *(const uint32_t *)quantifier != field->id))
      continue;
    const void *member = G_STRUCT_MEMBER(const void *, message, field->offset);
    if (field->label != PROTOBUF_C_LABEL_REPEATED && member) collect(member, kind, found);
    if (field->label != PROTOBUF_C_LABEL_REPEATED) continue;
    for (size_t j = 0; j < *(const size_t *)quantifier; j++)
      collect(((const ProtobufCMessage *const *)member)[j], kind, found);
  }
}

GPtrArray *nodes_within_new(const Node *root, PgQuery__Node__NodeCase kind) {
  GPtrArray *found = g_ptr_array_new();
  collect(&root->base, kind, found);
  return found;
}

void node_add_conjuncts(GPtrArray *terms, const Node *condition) {
  const PgQuery__BoolExpr *logic = NODE_IS(condition, BOOL_EXPR) ? condition->bool_expr : NULL;
  if (logic && logic->boolop == PG_QUERY__BOOL_EXPR_TYPE__AND_EXPR) {
    for (size_t i = 0; i < logic->n_args; i++) node_add_conjuncts(terms, logic->args[i]);
  } else if (condition) {
    g_ptr_array_add(terms, (void *)condition);
  }
}

const PgQuery__AExpr *node_equality(const Node *node) {
  const PgQuery__AExpr *test = NODE_IS(node, A_EXPR) ? node->a_expr : NULL;
  bool equates = test && test->kind == PG_QUERY__A__EXPR__KIND__AEXPR_OP && test->lexpr &&
                 g_str_equal(node_text(test->name[test->n_name - 1]), "=");
  return equates ? test : NULL;
}
