// What Google's SDKs see of the server. Google's emulator passes the same tests, but for the
// explanations and refusals that are riffle's own; OTHER_SERVER=1 leaves those out.
const assert = require('node:assert/strict');
const { after, before, describe, it } = require('node:test');
const admin = require('firebase-admin');
const web = require('firebase/firestore');
const lite = require('firebase/firestore/lite');
const { initializeApp } = require('firebase/app');
const { assertFails, initializeTestEnvironment } = require('@firebase/rules-unit-testing');

const { FieldValue, Filter, GeoPoint, Timestamp, AggregateField } = admin.firestore;
const [host, port] = process.env.FIRESTORE_EMULATOR_HOST.split(':');
const ownOnly = { skip: Boolean(process.env.OTHER_SERVER) };
const projectId = 'demo-sdk';
const db = admin.initializeApp({ projectId }).firestore();
const ids = (snapshot) => snapshot.docs.map((each) => each.id).join(' ');

const RULES = `rules_version = '2';
service cloud.firestore {
  match /databases/{database}/documents {
    match /open/{document=**} { allow read, write; }
    match /notes/{id} { allow read, write: if request.auth.uid == id; }
    match /staff/{id} { allow read: if request.auth.token.role == 'boss'; }
    match /shared/{id} { allow read: if resource.data.shown; }
  }
}`;

// Collects what a listener is told. next() waits for the first item that has not been taken.
function inbox() {
  const items = [];
  let wake = () => {};
  return {
    put(item) { items.push(item); wake(); },
    async next() {
      while (items.length === 0) await new Promise((resolve) => { wake = resolve; });
      return items.shift();
    },
  };
}

async function seed(collection) {
  const batch = db.batch();
  const rows = { a: { n: 1, tags: ['x'] }, b: { n: 2.5 }, c: { n: 3, m: { k: 1, l: 2 } }, d: { n: null } };
  for (const [id, data] of Object.entries(rows)) batch.set(db.collection(collection).doc(id), data);
  await batch.commit();
  return db.collection(collection);
}

describe('the Admin SDK', () => {
  after(() => db.terminate());

  it('gets back each type of value', async () => {
    const data = {
      none: null, yes: true, no: false, zero: 0, low: -(2 ** 53) + 1, real: 0.1, nan: NaN, inf: -Infinity,
      text: 'é\0😀', empty: '', bytes: Buffer.from([0, 255]), noBytes: Buffer.alloc(0), list: [1, {}], noList: [],
      when: new Timestamp(-1, 999999000), where: new GeoPoint(0, -2.5), 'odd `key`.': { '1': 'é'.repeat(200000) },
    };
    await db.doc('values/é a').set({ ...data, link: db.doc('values/b') });
    const { link, ...rest } = (await db.doc('values/é a').get()).data();
    assert.deepEqual(rest, data);
    assert.equal(link.path, 'values/b');
  });
  it('merges, masks and transforms', async () => {
    const ref = db.doc('writes/a');
    await ref.create({ m: { a: 1, b: 2 }, n: 1, tags: [1, 2] });
    await ref.set({ m: { a: FieldValue.delete(), c: FieldValue.increment(3) } }, { merge: true });
    await ref.set({ n: 7, ignored: 1 }, { mergeFields: ['n'] });
    await ref.update({ tags: FieldValue.arrayRemove(1), n: FieldValue.increment(1), 'p.q': FieldValue.arrayUnion(4) });
    assert.deepEqual((await ref.get()).data(), { m: { b: 2, c: 3 }, n: 8, tags: [2], p: { q: [4] } });
    await ref.update({ m: { c: FieldValue.increment(1) } });
    assert.deepEqual((await db.getAll(ref, { fieldMask: ['m'] }))[0].data(), { m: { c: 1 } });
    await assert.rejects(ref.create({}), { code: 6 });
    await assert.rejects(db.doc('writes/none').update({ n: 1 }), { code: 5 });
  });
  it('holds a write to its update time', async () => {
    const ref = db.doc('writes/b');
    const first = (await ref.set({ n: 1 })).writeTime;
    assert.ok((await ref.set({ n: 1 })).writeTime.isEqual(first));
    const second = (await ref.update({ n: 2 }, { lastUpdateTime: first })).writeTime;
    await assert.rejects(ref.delete({ lastUpdateTime: first }), { code: 9 });
    const { createTime, updateTime } = await ref.get();
    assert.ok(createTime.isEqual(first) && updateTime.isEqual(second) && first < second);
  });
  it('filters, pages and aggregates', async () => {
    const rows = await seed('rows');
    const either = Filter.or(Filter.where('n', '==', null), Filter.where('tags', 'array-contains', 'x'));
    assert.equal(ids(await rows.where(either).get()), 'a d');
    assert.equal(ids(await rows.orderBy('n').startAfter(1).endBefore(3).get()), 'b');
    assert.equal(ids(await rows.orderBy('n').limitToLast(2).get()), 'b c');
    assert.equal(ids(await rows.offset(1).limit(2).get()), 'b c');
    assert.equal(ids(await rows.startAt(await rows.doc('c').get()).get()), 'c d');
    assert.deepEqual((await rows.where('n', '>', 2.5).select('m.k').get()).docs[0].data(), { m: { k: 1 } });
    const totals = { all: AggregateField.count(), sum: AggregateField.sum('n'), mean: AggregateField.average('m.l') };
    assert.deepEqual((await rows.aggregate(totals).get()).data(), { all: 1, sum: 3, mean: 2 });
  });
  it('lists, and deletes recursively', async () => {
    const writer = db.bulkWriter();
    for (const path of ['tree/a', 'tree/a/leaves/1', 'tree/b/leaves/2', 'treetop/a']) writer.set(db.doc(path), {});
    await writer.close();
    assert.equal(ids({ docs: await db.collection('tree').listDocuments() }), 'a b');
    assert.equal(ids({ docs: await db.doc('tree/b').listCollections() }), 'leaves');
    assert.equal(ids(await db.collectionGroup('leaves').get()), '1 2');
    await db.recursiveDelete(db.doc('tree/a'));
    assert.equal(ids(await db.collectionGroup('leaves').get()), '2');
    await db.recursiveDelete(db.collection('tree'));
    assert.deepEqual((await db.listCollections()).map(({ id }) => id).filter((id) => /^tree/.test(id)), ['treetop']);
  });
  it('loses no update between transactions that deadlock', async () => {
    const ref = db.doc('counters/a');
    const add = () => db.runTransaction(async (tx) => tx.set(ref, { n: ((await tx.get(ref)).get('n') ?? 0) + 1 }));
    await Promise.all([add(), add()]);
    assert.equal((await ref.get()).get('n'), 2);
  });
  it('reads one snapshot in a read-only transaction', async () => {
    const rows = await seed('snapshot');
    await db.runTransaction(async (tx) => {
      await tx.get(rows.doc('a'));
      await rows.doc('b').delete();
      assert.equal((await tx.get(rows.count())).data().count, 4);
    }, { readOnly: true });
  });
  it('listens to a query', async () => {
    const rows = await seed('heard');
    const news = inbox();
    const stop = rows.where('n', '>', 2).orderBy('n').onSnapshot((snapshot) => news.put(ids(snapshot)));
    assert.equal(await news.next(), 'b c');
    await db.batch().update(rows.doc('a'), { n: 9 }).delete(rows.doc('b')).commit();
    assert.equal(await news.next(), 'c a');
    stop();
  });
  it('is told the name of a call that riffle lacks', ownOnly, async () => {
    await assert.rejects(db.collectionGroup('rows').getPartitions(2).next(), { code: 12, message: /PartitionQuery/ });
    const nearest = { vectorField: 'v', queryVector: [1], limit: 1, distanceMeasure: 'COSINE' };
    await assert.rejects(db.collection('rows').findNearest(nearest).get(), { code: 12, message: /findNearest/ });
  });
});

describe('the web SDKs', () => {
  let env;
  const as = (uid, claims) => env.authenticatedContext(uid, claims).firestore();
  const asOwner = (work) => env.withSecurityRulesDisabled((context) => work(context.firestore()));
  before(async () => {
    web.setLogLevel('silent');
    lite.setLogLevel('silent');
    env = await initializeTestEnvironment({ projectId, firestore: { rules: RULES } });
  });
  after(() => env.cleanup());

  it('are judged by their tokens', async () => {
    await as('ada', { role: 'boss' }).doc('staff/a').get();
    await assertFails(as('ada').doc('staff/a').get());
  });
  it('are told which condition failed', ownOnly, () =>
    assert.rejects(as('bo').doc('notes/ada').set({}), { message: /request\.auth\.uid == id is false[^]*'bo'/ }));
  it('see each new version of a document', async () => {
    const ref = as('ada').doc('open/count');
    for (const n of [1, 2, 1]) {
      await asOwner((owner) => owner.doc('open/count').set({ n }));
      assert.equal((await ref.get()).get('n'), n);
    }
  });
  it('run a stale transaction again', async () => {
    const user = as('ada');
    const seen = [];
    await user.doc('open/stale').set({ n: 1 });
    await user.runTransaction(async (tx) => {
      if (seen.push((await tx.get(user.doc('open/stale'))).get('n')) === 1) await as('bo').doc('open/stale').set({ n: 2 });
      tx.set(user.doc('open/copy'), { n: seen.at(-1) });
    });
    assert.deepEqual(seen, [1, 2]);
  });
  it('hear of documents that come, leave and come back', async () => {
    const rows = as('bo').collection('open/live/rows');
    const news = inbox();
    const stop = as('ada').collection(rows.path).where('on', '==', true).onSnapshot((all) => news.put(ids(all)));
    assert.equal(await news.next(), '');
    for (const [change, expected] of [[{ on: true }, 'a'], [{ on: false }, ''], [{ on: true }, 'a'], [null, '']]) {
      await (change ? rows.doc('a').set(change) : rows.doc('a').delete());
      assert.equal(await news.next(), expected);
    }
    stop();
  });
  it('lose a listener when the rules no longer allow it', async () => {
    await asOwner((owner) => owner.doc('shared/a').set({ shown: true }));
    const news = inbox();
    as('ada').doc('shared/a').onSnapshot((doc) => news.put(doc.exists), (error) => news.put(error.code));
    assert.equal(await news.next(), true);
    await asOwner((owner) => owner.doc('shared/a').set({ shown: false }));
    assert.equal(await news.next(), 'permission-denied');
  });
  it('work over REST', async () => {
    const rest = lite.getFirestore(initializeApp({ projectId }, 'lite'));
    lite.connectFirestoreEmulator(rest, host, Number(port), { mockUserToken: { sub: 'ada' } });
    const rows = lite.collection(rest, 'open/é a:b/rows');
    const ref = await lite.addDoc(rows, { n: 1, bytes: lite.Bytes.fromUint8Array(Uint8Array.of(255)) });
    await lite.runTransaction(rest, async (tx) => tx.update(ref, { n: (await tx.get(ref)).get('n') + 1 }));
    const [found] = (await lite.getDocs(lite.query(rows, lite.where('n', '==', 2), lite.limit(5)))).docs;
    assert.equal(found.get('bytes').toBase64(), '/w==');
    assert.equal((await lite.getCount(rows)).data().count, 1);
    await assert.rejects(lite.getDoc(lite.doc(rest, 'notes/bo')), { code: 'permission-denied' });
  });
  it('keep projects apart, and clear one alone', async () => {
    const other = await initializeTestEnvironment({ projectId: 'demo-other', firestore: { rules: RULES } });
    const there = other.unauthenticatedContext().firestore().doc('open/kept');
    await there.set({});
    assert.equal((await as('ada').doc('open/kept').get()).exists, false);
    await env.clearFirestore();
    assert.equal((await there.get()).exists, true);
    assert.equal((await as('ada').doc('open/count').get()).exists, false);
    await other.cleanup();
  });
});
