// Small programs on the Admin SDK for actors.lua.  Usage: node actors.js NAME
const { initializeApp } = require('firebase-admin/app');
const { getFirestore } = require('firebase-admin/firestore');

const db = getFirestore(initializeApp());
const flag = db.doc('flags/a');

const programs = {
  async listen() {
    let stop;
    const heard = await new Promise((resolve) => {
      stop = flag.onSnapshot((snapshot) => snapshot.exists && resolve('heard'));
      setTimeout(resolve, 5000, 'gave up');
    });
    stop();
    return heard;
  },
  exit: () => db.runTransaction(async (tx) => {
    await tx.get(flag);
    process.exit(0);
  }),
};

programs[process.argv[2]]().then(console.log);
