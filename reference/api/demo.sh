#!/bin/sh
# Starts lanterns-api with sample data and throwaway keys, and prints a request that it will accept.
#
#   reference/api/demo.sh PROGRAM [OPTION]...
#
# The keys and the database are in a temporary folder, which goes when the service stops.
set -eu

project=lanterns-demo
folder=$(mktemp -d)
service=
trap '[ -z "$service" ] || { kill "$service"; wait "$service"; } 2>/dev/null; rm -rf "$folder"' EXIT
trap 'exit 0' INT TERM

base64url() { basenc --base64url --wrap=0 | tr -d =; }

# token CLAIMS: a JWT that is good for a day.
token() {
  header=$(printf '{"alg":"RS256","typ":"JWT","kid":"demo"}' | base64url)
  claims=$(printf '{%s,"exp":%d}' "$1" $(($(date +%s) + 86400)) | base64url)
  signature=$(printf %s "$header.$claims" | openssl dgst -sha256 -sign "$folder/key.pem" | base64url)
  printf %s "$header.$claims.$signature"
}

openssl genrsa -out "$folder/key.pem" 2048
certificate=$(openssl req -x509 -key "$folder/key.pem" -subj /CN=demo | sed 's/$/\\n/' | tr -d '\n')
modulus=$(openssl rsa -in "$folder/key.pem" -noout -modulus | cut -d= -f2 | basenc --base16 -d |
  base64url)
printf '{"demo":"%s"}\n' "$certificate" >"$folder/id-keys.json"
printf '{"keys":[{"kty":"RSA","kid":"demo","n":"%s","e":"AQAB"}]}\n' "$modulus" >"$folder/jwks.json"

mkfifo "$folder/output"
"$@" --project $project --database "$folder/lanterns.db" --import "$(dirname "$0")/sample.json" \
  --id-keys "$folder/id-keys.json" --app-check-keys "$folder/jwks.json" >"$folder/output" &
service=$!
read -r _ _ url <"$folder/output" || wait "$service"

id=$(token '"iss":"https://securetoken.google.com/'$project'","aud":"'$project'","sub":"bob"')
app=$(token '"iss":"https://firebaseappcheck.googleapis.com/1","aud":["projects/'$project'"],
  "sub":"demo-app"')
echo "Listening on $url until Ctrl-C. The sample waves are from-alice, blocked, stale and to-alice."
echo "To accept one as Bob:"
echo
echo "curl -X POST -H 'Authorization: Bearer $id' -H 'X-Firebase-AppCheck: $app'" \
  "$url/lanterns/wave/from-alice/accept"
wait "$service"
