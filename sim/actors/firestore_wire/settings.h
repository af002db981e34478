/* The environment that leads Google's SDKs to an emulator, and keeps them from other hosts. */
#ifndef SIM_ACTORS_FIRESTORE_WIRE_SETTINGS_H
#define SIM_ACTORS_FIRESTORE_WIRE_SETTINGS_H

/*
 * The NAME=VALUE texts for the server at `address`, a string literal such as "127.0.0.1:8080". A
 * host's name would cost a DNS query. Without a project, the auth library would run gcloud. Only
 * the last one reaches the web SDK.
 */
#define FIRESTORE_SETTINGS(address)                                                                \
  "FIRESTORE_EMULATOR_HOST=" address, "GCE_METADATA_HOST=" address,                                \
      "METADATA_SERVER_DETECTION=none", "GCLOUD_PROJECT=demo-riffle",                              \
      "GOOGLE_CLOUD_PROJECT=demo-riffle", "FIRESTORE_PREFER_REST=false",                           \
      "FIRESTORE_ENABLE_TRACING=off", "GOOGLE_SDK_NODE_ENABLE_TRACING=false",                      \
      "__FIREBASE_DEFAULTS__={\"emulatorHosts\":{\"firestore\":\"" address "\"}}"

#endif
