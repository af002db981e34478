#!/bin/sh
# Writes the first inputs for fuzz_firestore.c into the folder $1, and a dictionary beside it.
set -eu

fields="{'n': {'integerValue': '1'}, 'm': {'mapValue': {'fields': {'d': {'doubleValue': 0.5}}}},
  'l': {'arrayValue': {'values': [{'nullValue': null}, {'bytesValue': 'AA=='}, {'geoPointValue': {}}]}},
  't': {'timestampValue': '2026-01-01T00:00:00Z'}, 'r': {'referenceValue': '^/c/b'}, 's': {'stringValue': 's'}}"
write="{'update': {'name': '^/c/a', 'fields': $fields}, 'updateMask': {'fieldPaths': ['n', 'm.d', 'l']},
  'updateTransforms': [{'fieldPath': 'n', 'increment': {'integerValue': 1}},
  {'fieldPath': 'm.t', 'setToServerValue': 1}, {'fieldPath': 'u', 'appendMissingElements': {}}]}"
query="'structuredQuery': {'from': [{'collectionId': 'c', 'allDescendants': true}], 'limit': 2, 'offset': 0,
  'where': {'compositeFilter': {'op': 'OR', 'filters': [{'unaryFilter': {'op': 'IS_NULL', 'field': {'fieldPath': 's'}}},
  {'fieldFilter': {'field': {'fieldPath': 'n'}, 'op': 'GREATER_THAN', 'value': {'integerValue': 0}}}]}},
  'orderBy': [{'field': {'fieldPath': 'n'}}], 'startAt': {'values': [{'integerValue': 0}]},
  'select': {'fields': [{'fieldPath': 'm.d'}]}}"
commit="Commit {'database': '~', 'writes': [$write]}"
rules="service cloud.firestore { match /databases/{d}/documents/c/{id} { allow read, write: if request.auth.uid == id; } }"
tab=$(printf '\t')
count=0

# Each argument is one line of a script.
script() {
  count=$((count + 1))
  { echo '#'; for line; do echo "$line" | tr -d '\n'; echo; done; } >"$folder/script-$count"
}

folder=$1
script "$commit" '!ab' "RunQuery {'parent': '^', $query}" "RunQuery {'parent': '^', $query}"
script "$commit" "RunAggregationQuery {'parent': '^', 'structuredAggregationQuery': {$query,
  'aggregations': [{'count': {'upTo': 1}}, {'alias': 's', 'sum': {'field': {'fieldPath': 'n'}}}]}}"
script ">PUT /emulator/v1/projects/p:securityRules$tab{'rules': {'files': [{'content': '$rules'}]}}" \
  "@Listen {'database': '~', 'addTarget': {'targetId': 1, 'documents': {'documents': ['^/c/a']}}}" \
  "+ {'database': '~', 'addTarget': {'once': true, 'query': {'parent': '^', $query}}}" \
  "+ {'database': '~', 'removeTarget': 2}" "@$commit" '>DELETE /emulator/v1/^' . '<abcdefghij'
script "Write {'database': '~'}" "+ {'writes': [$write, {'verify': '^/c/b', 'currentDocument': {'exists': false}}]}" .
script "BatchGetDocuments {'database': '~', 'documents': ['^/c/a'], 'newTransaction': {'readWrite': {}}}" \
  "BeginTransaction {'database': '~', 'options': {'readOnly': {}}}" "$commit" . \
  "GetDocument {'name': '^/c/a', 'transaction': 'Mg==', 'mask': {'fieldPaths': ['n']}}" \
  "Commit {'database': '~', 'transaction': 'MQ==', 'writes': [{'delete': '^/c/a'}]}" \
  "Rollback {'database': '~', 'transaction': 'Mg=='}"
script "BatchWrite {'database': '~', 'writes': [$write, {'delete': '^/c/b'}]}" \
  "ListDocuments {'parent': '^', 'collectionId': 'c', 'showMissing': true, 'pageSize': 1, 'pageToken': 'c/0'}" \
  "ListCollectionIds {'parent': '^'}" "RunQuery {'parent': '^', 'structuredQuery': {'from': [{'allDescendants': true}]}}"
script ">POST /v1/^/c?documentId=a$tab{'fields': $fields}" '>PATCH /v1/^/c/a?updateMask.fieldPaths=n' \
  ">POST /v1/^:runQuery$tab{$query}" '>GET /v1/^/c?pageSize=1' '>DELETE /v1/^/c/a?currentDocument.exists=true'

printf 'POST /v1/projects/p/databases/d/documents:commit HTTP/1.1\r\nExpect: 100-continue\r\n%b%b' \
  'Authorization: Bearer e30.eyJzdWIiOiJhIn0.\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n' \
  'GET / HTTP/1.0\r\n\r\n' >"$folder/http"
# The preface, empty settings, the headers of a call, and its request.
{
  printf 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0'
  printf '\0\0\54\1\4\0\0\0\1\203\206\1\1r\4\45/google.firestore.v1.Firestore/Commit'
  printf '\0\0\35\0\1\0\0\0\1\0\0\0\0\30\n\26projects/p/databases/d'
} >"$folder/grpc"

grep -oE '\w+ = |rpc \w+' sim/actors/firestore_wire/firestore.proto | sed -E 's/rpc | = //; s/.*/"&"/' |
  sort -u >"$folder.dict"
