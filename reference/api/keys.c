#include "keys.h"

#include "json_file.h"

#include <openssl/core_names.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <string.h>

enum { MIN_KEY_BITS = 2048 };

guchar *base64url_decode_new(const char *text, size_t *length) {
  g_autofree char *padded = g_strconcat(text, &"==="[3 - (4 - strlen(text) % 4) % 4], NULL);
  return g_base64_decode(g_strdelimit(g_strdelimit(padded, "-", '+'), "_", '/'), length);
}

static EVP_PKEY *key_from_certificate(const json_t *pem) {
  if (!json_is_string(pem)) return NULL;
  BIO *source = BIO_new_mem_buf(json_string_value(pem), -1);
  X509 *certificate = PEM_read_bio_X509(source, NULL, NULL, NULL);
  EVP_PKEY *key = X509_get_pubkey(certificate);
  X509_free(certificate);
  BIO_free(source);
  return key;
}

static BIGNUM *number_new(const char *base64url) {
  size_t length = 0;
  g_autofree guchar *bytes = base64url_decode_new(base64url, &length);
  return BN_bin2bn(bytes, (int)length, NULL);
}

static EVP_PKEY *key_from_numbers(const char *modulus, const char *exponent) {
  BIGNUM *n = number_new(modulus);
  BIGNUM *e = number_new(exponent);
  OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
  OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, n);
  OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, e);
  OSSL_PARAM *parameters = OSSL_PARAM_BLD_to_param(builder);
  EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, "RSA", NULL);
  EVP_PKEY *key = NULL;
  EVP_PKEY_fromdata_init(context);
  EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, parameters);
  EVP_PKEY_CTX_free(context);
  OSSL_PARAM_free(parameters);
  OSSL_PARAM_BLD_free(builder);
  BN_free(e);
  BN_free(n);
  return key;
}

/* Takes `key`, which is NULL if it could not be read. */
static void add_key(Keys *keys, const char *id, EVP_PKEY *key, Problem *problem) {
  g_hash_table_insert(keys, g_strdup(id), key);
  if (!key || !EVP_PKEY_is_a(key, "RSA") || EVP_PKEY_get_bits(key) < MIN_KEY_BITS)
    problem_set(problem, "key '%s' is not an RSA key of at least %d bits", id, MIN_KEY_BITS);
}

static void add_certificates(Keys *keys, json_t *json, Problem *problem) {
  for (void *each = json_object_iter(json); each; each = json_object_iter_next(json, each))
    add_key(keys, json_object_iter_key(each), key_from_certificate(json_object_iter_value(each)),
            problem);
}

static void add_jwks(Keys *keys, json_t *json, Problem *problem) {
  const json_t *list = json_object_get(json, "keys");
  for (size_t i = 0; i < json_array_size(list); i++) {
    const char *id = "";
    const char *modulus = "";
    const char *exponent = "";
    json_error_t error;
    if (json_unpack_ex(json_array_get(list, i), &error, 0, "{ss ss ss}", "kid", &id, "n", &modulus,
                       "e", &exponent) == 0)
      add_key(keys, id, key_from_numbers(modulus, exponent), problem);
    else
      problem_set(problem, "key %zu: %s", i + 1, error.text);
  }
}

static Keys *keys_new(const char *path, void (*add_all)(Keys *, json_t *, Problem *),
                      Problem *problem) {
  g_autoptr(json_t) json = json_file_read_new(path, problem);
  if (!json) return NULL;
  Keys *keys =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)EVP_PKEY_free);
  add_all(keys, json, problem);
  if (g_hash_table_size(keys) == 0) problem_set(problem, "the file holds no key");
  if (!problem->message) return keys;
  problem_locate(problem, path, 0);
  g_hash_table_unref(keys);
  return NULL;
}

Keys *keys_from_certificates_new(const char *path, Problem *problem) {
  return keys_new(path, add_certificates, problem);
}

Keys *keys_from_jwks_new(const char *path, Problem *problem) {
  return keys_new(path, add_jwks, problem);
}

static bool signed_by(EVP_PKEY *key, const char *text, const guchar *signature, size_t length) {
  EVP_MD_CTX *context = EVP_MD_CTX_new();
  bool valid =
      EVP_DigestVerifyInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
      EVP_DigestVerify(context, signature, length, (const guchar *)text, strlen(text)) == 1;
  EVP_MD_CTX_free(context);
  return valid;
}

bool keys_verify(Keys *keys, const char *id, const char *text, const char *base64url_signature) {
  size_t length = 0;
  g_autofree guchar *signature = base64url_decode_new(base64url_signature, &length);
  GHashTableIter each;
  void *key_id = NULL;
  void *key = NULL;
  for (g_hash_table_iter_init(&each, keys); g_hash_table_iter_next(&each, &key_id, &key);) {
    if ((!id || strcmp(id, key_id) == 0) && signed_by(key, text, signature, length)) return true;
  }
  return false;
}
