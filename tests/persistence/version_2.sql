BEGIN TRANSACTION;
CREATE TABLE peerturn_addresses (
    id              INTEGER PRIMARY KEY,
    binding_id      TEXT NOT NULL,
    session_id      TEXT NOT NULL,
    identity_sha256 TEXT NOT NULL, executor TEXT, native_thread TEXT,
    UNIQUE (session_id, identity_sha256)
);
INSERT INTO "peerturn_addresses" VALUES(1,'a6058a00581a22b22de50472','pruned','c0246983870c0f7f120fcf55a5cf46c2db37d55b954512d2228fcb4ed19410ac','codex','pruned');
INSERT INTO "peerturn_addresses" VALUES(2,'c1d45597a242fdf11f8f2b1a','corrected','14cc2ee5b41db6ea46c0470c30db45ace762bf5b446f32c5d6dced17d4ec1853','codex','corrected');
INSERT INTO "peerturn_addresses" VALUES(3,'dcbed407e3e6b605b99e8306','recovered','90bf586b3f11582fafb2cd03602a215937a730b9b6ad3bf0cbd5ed9f4095906e','codex','recovered');
INSERT INTO "peerturn_addresses" VALUES(4,'3f415b024a146cf0d98a98e1','human','57355662b45caeb33d7b0fea1f54b46fd6fe5e98d00cbbb057c49e58f1ecdae5','codex','human');
INSERT INTO "peerturn_addresses" VALUES(5,'df0e7337420c13f8f5d40f6c','cancelled','d6756b0d6dc02ae8b0753c733ac2efde9aad32a219b0368b1522e9af07cdb001','codex','cancelled');
INSERT INTO "peerturn_addresses" VALUES(6,'e079d1b987376f07bcb81287','executor-error','5facb63632abb02c32800403ccd7117e5c77e7c914c96b5ea62d53d5a3b0492d','codex','executor-error');
INSERT INTO "peerturn_addresses" VALUES(7,'a0661970ef3f6df0148ded7e','invalid-answer','7d8f7b3e65b941cd9b422f46d462b8e6f05b7c13275a19153892524f67146259','codex','invalid-answer');
INSERT INTO "peerturn_addresses" VALUES(8,'80d27f58df111a3b3df245ad','stopped','6384ff85c7f386bb181644cd1cefa11c084def4652a67011626def42423fd509','codex','stopped');
INSERT INTO "peerturn_addresses" VALUES(9,'a90802389a78cdc29492a875','revoked','0330ca7040c68193b54f5c5e9c545079574195a4c8d4b30a7e2c648551d8530c','codex','revoked');
INSERT INTO "peerturn_addresses" VALUES(10,'d9892fed75598005bac48a6a','changed','6a14f5ba06c7f5a840dbb25ad00b8b826a9b3fe883c074c56e33eba9f7471b59','codex','changed');
INSERT INTO "peerturn_addresses" VALUES(11,'d9892fed75598005bac48a6a','changed','5c5afdcba71602ee3da251e531366b84988304f39fc9dadf50aeccef49fde835','codex','changed');
INSERT INTO "peerturn_addresses" VALUES(12,'53676da43f9e9919878d972f','ended','df56906027dca48796b2e73f21089cd3af1b0d4b6f7f7b7c1bc8d8278ecafc4f','codex','ended');
INSERT INTO "peerturn_addresses" VALUES(13,'ed6740b9bd7425dcb03de04b','misrouted','89ef1e211a3ab631cd9feb2e574efc615e9debbc943d60c9151662b628c3374a','codex','misrouted');
INSERT INTO "peerturn_addresses" VALUES(14,'f6822b55d46d44e5a833b3b8','holder-lost','be55b1db5b9bbb4669232b7545aa89d5cf4a736219501152658382bf7ba14ce0','codex','holder-lost');
INSERT INTO "peerturn_addresses" VALUES(15,'ae179bf759340f6cf6c1f981','unwritten','25e26664183a7045878127058c88b98631201097aefae722b3f63e10c142988b','codex','unwritten');
INSERT INTO "peerturn_addresses" VALUES(16,'1d8fa94d13abbe48a1ae6b96','queue','75f0dcb06f951e656e773d79ecbbc7eb1ddef099a87f7a0bbd25f414c87ba62a','codex','queue');
INSERT INTO "peerturn_addresses" VALUES(17,'681c34f9c424eae11631d67f','running','6c8c3b0777acbba7803c67c8f74a998fd00c87151e2cb80215b0357491204778','codex','running');
INSERT INTO "peerturn_addresses" VALUES(18,'c5475a81bcd2b26419dac896','saved','d870a7438befb790592954377d96e86ac4585501367bf7fef77de3cf7fc9f3e1','codex','saved');
INSERT INTO "peerturn_addresses" VALUES(19,'bc27f07ae334243ecc2165be','interrupting','7d00e5b363b2d50b5b6e7879c8635c74e2dac063f443c5914d0c5f986fcc672b','codex','interrupting');
INSERT INTO "peerturn_addresses" VALUES(20,'757b106aafa12caa98364a2c','disconnected','752a17a447fd33f285b70323cc73e5c0760735ca6ebc4ba47e466ac5a08ddf5c','codex','disconnected');
INSERT INTO "peerturn_addresses" VALUES(21,'d1d3fb5d4f137e8cd7b9fae1','group','3afff5c29106732826957d6947c15a93a9eef607e101e0cb73aa995b9467f14a','codex','group');
INSERT INTO "peerturn_addresses" VALUES(22,'a77afab3d84b9dc66b1aabac','has-goal','8e6f99d8381cd52e2e9cac32f0318421ded083daa4e7d22f762d45eaeb96e60d','codex','has-goal');
INSERT INTO "peerturn_addresses" VALUES(23,'50b0fbbc8f89ec5f79bd2216','unlisted','e4cce352fc400320c74774e43776fd11370dc026daef6c5474232fa37165b163','unlisted','unlisted');
INSERT INTO "peerturn_addresses" VALUES(24,'16ca5f700608eca9153d2882','twin-1','16c8f826a052f954cd330461e2ce53e821981f9db015e65e28a68092a9e023ed','codex','shared');
INSERT INTO "peerturn_addresses" VALUES(25,'1562a11be30348c7a421e829','twin-2','16c8f826a052f954cd330461e2ce53e821981f9db015e65e28a68092a9e023ed','codex','shared');
INSERT INTO "peerturn_addresses" VALUES(26,'44385c857e1007d7b95dac64','hosted','a4a1e0f94df672e82472c63d7e014f68c950a33cd06d235fd98decc0d5c4e075','codex','hosted');
INSERT INTO "peerturn_addresses" VALUES(27,'438a96bb86399207685d2578','wrapped','b4f4e1362fb931e6765505f3eb26eca7dca77f93f434da84c909b8ffd8be42cb','codex','wrapped');
INSERT INTO "peerturn_addresses" VALUES(28,'3cd910b4a24a2ad9bb30b2fb','paused','a4cf0c7392ad910b709b2a38dc2bf148ab621ed42f3f970ff288adf2f6979c39','codex','paused');
INSERT INTO "peerturn_addresses" VALUES(29,'0d560394e3f2c264d806aca5','deadline','51cc91897437f1ca9e5072e734a249989f8bc0ccc0918412da0aa76944111fb8','codex','deadline');
INSERT INTO "peerturn_addresses" VALUES(30,'4e019c2bf0fe282bd4b49280','expired','49d3a8defad34314f37d2d826a8a46c6a45a99ed68a9d1501977ef5a61dd8acb','codex','expired');
INSERT INTO "peerturn_addresses" VALUES(31,'4d3226033d0141c531811333','timed_out','6d129ea12dc4a3720d4da12e1059a9efdcafa110649668134268d1f590a7cc68','codex','timed_out');
INSERT INTO "peerturn_addresses" VALUES(32,'64f33bdcf8e85f8c07e56f3b','shutdown','846315f0bba92dd8e62e551459ffcb8403d26a7e7504bb1a0b9cb7fcc519ae17','codex','shutdown');
INSERT INTO "peerturn_addresses" VALUES(33,'22f9045811e7d4f31834f3d8','dismissed','5fde22e6102e08dadc4f6e35d90d834a42e5d2d464551c13cb885701a2363fd6','codex','dismissed');
INSERT INTO "peerturn_addresses" VALUES(34,'2ba8897561b4e5e8eb7fef44','given-up','21c321f4b29904b1ea1891cfb4bc6c53d19bd67e0930a02bbded68f9c745254b','codex','given-up');
INSERT INTO "peerturn_addresses" VALUES(35,'cbcee39b859205f57ff8b9ba','unverified','536ad0b4a34b4e046ad5b25a90894b62105a2301eb51aab44aa236365ad8c49a','codex','unverified');
INSERT INTO "peerturn_addresses" VALUES(36,'1ba19dc8870461db595d0bd2','budget','3f5275e22cf6e0c4bf04fcfea066f73e82b7b0a459c5b0982a0b502c60d2345c','codex','budget');
INSERT INTO "peerturn_addresses" VALUES(37,'a7dc3ef0b7a191bd18323383','occupied','328f70577e59e79145236fb3d25ff54d1535fd260da07cadabc1d9180f66a60b','codex','occupied');
CREATE TABLE peerturn_cancellations (
    entry        INTEGER PRIMARY KEY REFERENCES peerturn_entries,
    operation_id TEXT NOT NULL,
    reason       TEXT NOT NULL,
    requested_at REAL NOT NULL
, checksum INTEGER);
INSERT INTO "peerturn_cancellations" VALUES(76,'cancel:1','No longer needed',1800000066.0,3070000391);
INSERT INTO "peerturn_cancellations" VALUES(184,'cancel:1','No longer needed',1800000151.0,3070000391);
CREATE TABLE peerturn_conclusions (
    entry    INTEGER PRIMARY KEY REFERENCES peerturn_entries,
    checksum INTEGER NOT NULL,
    text     TEXT NOT NULL
);
INSERT INTO "peerturn_conclusions" VALUES(205,255400556,'{"decision":"adopt","reason":"Checked.","text":"Unwrapped"}');
CREATE TABLE peerturn_conversations (
    session_id    TEXT PRIMARY KEY,
    address       INTEGER NOT NULL REFERENCES peerturn_addresses,
    connected     INTEGER NOT NULL,
    unavailable   TEXT,  -- why it cannot receive
    title         TEXT NOT NULL,
    executor      TEXT NOT NULL,
    native_thread TEXT NOT NULL,
    identity      TEXT NOT NULL  -- JSON
, checksum INTEGER) WITHOUT ROWID;
INSERT INTO "peerturn_conversations" VALUES('budget',36,1,NULL,'Budget','codex','budget','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"budget","group":false}',4154824092);
INSERT INTO "peerturn_conversations" VALUES('cancelled',5,1,NULL,'Cancelled','codex','cancelled','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"cancelled","group":false}',2270727817);
INSERT INTO "peerturn_conversations" VALUES('changed',11,1,NULL,'Changed','codex','changed','{"provider":"test","operator":"someone-else","audience":"private","project":"project","executor":"codex","native_thread":"changed","group":false}',168982371);
INSERT INTO "peerturn_conversations" VALUES('corrected',2,1,NULL,'Corrected','codex','corrected','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"corrected","group":false}',1464788917);
INSERT INTO "peerturn_conversations" VALUES('deadline',29,1,NULL,'Deadline','codex','deadline','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"deadline","group":false}',1772630949);
INSERT INTO "peerturn_conversations" VALUES('disconnected',20,0,'disconnected','Disconnected','codex','disconnected','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"disconnected","group":false}',1969071422);
INSERT INTO "peerturn_conversations" VALUES('dismissed',33,1,NULL,'Dismissed','codex','dismissed','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"dismissed","group":false}',2330143262);
INSERT INTO "peerturn_conversations" VALUES('ended',12,1,NULL,'Ended','codex','ended','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"ended","group":false}',1304808759);
INSERT INTO "peerturn_conversations" VALUES('executor-error',6,1,NULL,'Executor-Error','codex','executor-error','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"executor-error","group":false}',554708744);
INSERT INTO "peerturn_conversations" VALUES('expired',30,1,NULL,'Expired','codex','expired','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"expired","group":false}',937740868);
INSERT INTO "peerturn_conversations" VALUES('given-up',34,1,NULL,'Given-Up','codex','given-up','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"given-up","group":false}',1058679658);
INSERT INTO "peerturn_conversations" VALUES('group',21,1,'group_conversation','','codex','group','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"group","group":true}',1004780505);
INSERT INTO "peerturn_conversations" VALUES('has-goal',22,1,'has_goal','','codex','has-goal','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"has-goal","group":false,"goal_id":"its-own"}',230271790);
INSERT INTO "peerturn_conversations" VALUES('holder-lost',14,1,NULL,'Holder-Lost','codex','holder-lost','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"holder-lost","group":false}',1298717323);
INSERT INTO "peerturn_conversations" VALUES('hosted',26,1,NULL,'Hosted','codex','hosted','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"hosted","group":false}',3619436016);
INSERT INTO "peerturn_conversations" VALUES('human',4,1,NULL,'Human','codex','human','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"human","group":false}',3188413454);
INSERT INTO "peerturn_conversations" VALUES('interrupting',19,1,NULL,'Interrupting','codex','interrupting','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"interrupting","group":false}',439705230);
INSERT INTO "peerturn_conversations" VALUES('invalid-answer',7,1,NULL,'Invalid-Answer','codex','invalid-answer','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"invalid-answer","group":false}',2660971440);
INSERT INTO "peerturn_conversations" VALUES('misrouted',13,1,NULL,'Misrouted','codex','misrouted','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"misrouted","group":false}',1013771935);
INSERT INTO "peerturn_conversations" VALUES('occupied',37,1,NULL,'Occupied','codex','occupied','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"occupied","group":false}',659264069);
INSERT INTO "peerturn_conversations" VALUES('paused',28,1,NULL,'Paused','codex','paused','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"paused","group":false}',4055100026);
INSERT INTO "peerturn_conversations" VALUES('pruned',1,1,NULL,'Pruned','codex','pruned','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"pruned","group":false}',3591405790);
INSERT INTO "peerturn_conversations" VALUES('queue',16,1,NULL,'Queue','codex','queue','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"queue","group":false}',769959082);
INSERT INTO "peerturn_conversations" VALUES('recovered',3,1,NULL,'Recovered','codex','recovered','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"recovered","group":false}',1346603455);
INSERT INTO "peerturn_conversations" VALUES('revoked',9,1,NULL,'Revoked','codex','revoked','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"revoked","group":false}',2318501385);
INSERT INTO "peerturn_conversations" VALUES('running',17,1,NULL,'Running','codex','running','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"running","group":false}',2778769198);
INSERT INTO "peerturn_conversations" VALUES('saved',18,1,NULL,'Saved','codex','saved','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"saved","group":false}',263507471);
INSERT INTO "peerturn_conversations" VALUES('shutdown',32,1,NULL,'Shutdown','codex','shutdown','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"shutdown","group":false}',1014798006);
INSERT INTO "peerturn_conversations" VALUES('stopped',8,1,NULL,'Stopped','codex','stopped','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"stopped","group":false}',428581942);
INSERT INTO "peerturn_conversations" VALUES('timed_out',31,1,NULL,'Timed_Out','codex','timed_out','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"timed_out","group":false}',201038892);
INSERT INTO "peerturn_conversations" VALUES('twin-1',24,1,'twin','','codex','shared','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"shared","group":false}',1673315379);
INSERT INTO "peerturn_conversations" VALUES('twin-2',25,1,'twin','','codex','shared','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"shared","group":false}',1673315379);
INSERT INTO "peerturn_conversations" VALUES('unlisted',23,1,'unlisted_executor','','unlisted','unlisted','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"unlisted","native_thread":"unlisted","group":false}',2503484271);
INSERT INTO "peerturn_conversations" VALUES('unverified',35,1,NULL,'Unverified','codex','unverified','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"unverified","group":false}',2299203087);
INSERT INTO "peerturn_conversations" VALUES('unwritten',15,1,NULL,'Unwritten','codex','unwritten','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"unwritten","group":false}',299898507);
INSERT INTO "peerturn_conversations" VALUES('wrapped',27,1,NULL,'Wrapped','codex','wrapped','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"wrapped","group":false}',3712781940);
CREATE TABLE peerturn_entries (
    id              INTEGER PRIMARY KEY,  -- the seq of its first event
    key             TEXT NOT NULL UNIQUE,  -- the Turn's, which holds the request id
    session_id      TEXT NOT NULL REFERENCES peerturn_conversations,
    revision        INTEGER NOT NULL,  -- 0 for a human Turn
    earlier_results INTEGER NOT NULL,
    requester       INTEGER NOT NULL,
    source          INTEGER NOT NULL,
    address         INTEGER NOT NULL,
    route           TEXT,  -- those three, as they were at publication
    revision_state  TEXT,
    turn_state      TEXT,
    result_state    TEXT,
    lane            TEXT,  -- what it waits for
    outstanding     INTEGER NOT NULL,  -- it is on its requester's agenda
    position        INTEGER NOT NULL,  -- the seq at which it joined the queue
    result_seq      INTEGER NOT NULL,  -- the seq at which its result was published, or 0
    last_event      INTEGER NOT NULL,
    recoverable     INTEGER NOT NULL,
    abandoned       INTEGER NOT NULL,
    queued_at       REAL,
    started_at      REAL,
    ended_at        REAL,
    published_at    REAL,
    holder          TEXT,
    cause           TEXT,
    detail          TEXT,
    route_intact    INTEGER AS (route IS requester || '/' || source || '/' || address), answer_state TEXT, ran_on INTEGER, observed INTEGER NOT NULL DEFAULT 0, left_running INTEGER NOT NULL DEFAULT 0, asked_in INTEGER, expires_at REAL, due_at REAL, has_data INTEGER NOT NULL DEFAULT 0, has_report INTEGER NOT NULL DEFAULT 0, waiting_for TEXT, detail_checksum INTEGER NOT NULL DEFAULT 0,

    -- With the unique key: one row, so one Turn and one result, for each revision.
    CONSTRAINT key_names_the_revision CHECK (
        revision = 0 OR key = substr(key, 1, 69) || iif(revision = 1, '', '-r' || revision)
    ),
    CONSTRAINT held_turns_are_in_the_held_lane CHECK (
        (lane IS 'held') = (
            turn_state IS 'running' OR turn_state IS 'saved-output' OR turn_state IS 'interrupting'
        )
    )
);
INSERT INTO "peerturn_entries" VALUES(19,'peer-33264ad096143805a00b628272032da43814445bb057c40f24f56c3592ab47a5','corrected',1,0,53986717911430,2,2,'53986717911430/2/2','superseded','published','consumed',NULL,0,21,25,28,0,0,1800000022.0,1800000023.0,1800000025.0,1800000025.0,NULL,NULL,NULL,NULL,2,0,0,NULL,NULL,NULL,0,0,NULL,0);
INSERT INTO "peerturn_entries" VALUES(29,'peer-33264ad096143805a00b628272032da43814445bb057c40f24f56c3592ab47a5-r2','corrected',2,1,53986717911430,2,2,'53986717911430/2/2','superseded','superseded',NULL,NULL,0,31,0,33,0,0,1800000028.0,NULL,1800000029.0,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,NULL,NULL,0,0,NULL,0);
INSERT INTO "peerturn_entries" VALUES(34,'peer-33264ad096143805a00b628272032da43814445bb057c40f24f56c3592ab47a5-r3','corrected',3,1,53986717911430,2,2,'53986717911430/2/2','superseded','published','read','returned',1,36,40,42,0,0,1800000029.0,1800000030.0,1800000032.0,1800000032.0,NULL,NULL,NULL,NULL,2,0,0,NULL,NULL,NULL,0,0,NULL,0);
INSERT INTO "peerturn_entries" VALUES(43,'peer-33264ad096143805a00b628272032da43814445bb057c40f24f56c3592ab47a5-r4','corrected',4,2,53986717911430,2,2,'53986717911430/2/2','admitted','published','published','returned',1,45,49,49,0,0,1800000034.0,1800000035.0,1800000037.0,1800000037.0,NULL,NULL,NULL,NULL,2,0,0,NULL,NULL,NULL,0,0,NULL,0);
INSERT INTO "peerturn_entries" VALUES(53,'peer-cc02439f46c9110dfa1e892e6d2ace2c4c2b05690af288b68007c0e53a61ff67','recovered',1,0,53986717911430,3,3,'53986717911430/3/3','admitted','failed','published','returned',1,55,61,61,0,0,1800000041.0,1800000042.0,1800000044.0,1800000049.0,NULL,'executor_error','The line dropped','recovered',3,0,0,NULL,NULL,NULL,0,0,NULL,2950898150);
INSERT INTO "peerturn_entries" VALUES(65,'human-completed','human',0,0,0,0,0,'0/0/0',NULL,'completed',NULL,NULL,0,65,0,67,0,0,1800000054.0,1800000055.0,1800000056.0,NULL,NULL,NULL,NULL,NULL,4,0,0,NULL,NULL,NULL,0,0,NULL,0);
INSERT INTO "peerturn_entries" VALUES(68,'human-cut','human',0,0,0,0,0,'0/0/0',NULL,'completed',NULL,NULL,0,68,0,70,0,0,1800000057.0,1800000058.0,1800000059.0,NULL,NULL,NULL,'The output was 500 bytes, over output_bytes; 400 are kept.',NULL,4,0,0,NULL,NULL,NULL,0,0,NULL,857405184);
INSERT INTO "peerturn_entries" VALUES(71,'human-cancelled','human',0,0,0,0,0,'0/0/0',NULL,'cancelled',NULL,NULL,0,71,0,72,0,0,1800000060.0,NULL,1800000061.0,NULL,NULL,NULL,'The owner stopped it.',NULL,NULL,0,0,NULL,NULL,NULL,0,0,NULL,3146721648);
INSERT INTO "peerturn_entries" VALUES(76,'peer-437a8950d01622253f26150a540da403559116d5c4de5e062b0af386bcf814dc','cancelled',1,0,53986717911430,5,5,'53986717911430/5/5','cancelled','cancelled',NULL,'dropped',0,78,0,80,0,0,1800000065.0,NULL,1800000066.0,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,NULL,NULL,0,0,NULL,0);
INSERT INTO "peerturn_entries" VALUES(84,'peer-840a55cd49e759c1e3ef358e6cc086e8b8b728560850edb9e4fe638001fcfc05','executor-error',1,0,53986717911430,6,6,'53986717911430/6/6','admitted','failed',NULL,'failed',1,86,0,88,0,0,1800000070.0,1800000071.0,1800000072.0,NULL,NULL,'executor_error','The model is down',NULL,6,0,0,NULL,NULL,NULL,0,0,NULL,3999719112);
INSERT INTO "peerturn_entries" VALUES(92,'peer-48074a7d634b82593f4b14ba81f606c7c885c38566615ffcbfce02e46f504844','invalid-answer',1,0,53986717911430,7,7,'53986717911430/7/7','admitted','failed',NULL,'failed',1,94,0,97,0,0,1800000076.0,1800000077.0,1800000079.0,NULL,NULL,'invalid_answer','answer is not in the output, which has no JSON object with a decision.',NULL,7,0,0,NULL,NULL,NULL,0,0,NULL,2939629293);
INSERT INTO "peerturn_entries" VALUES(101,'peer-cdc5055900be2da511a2250eeb291ec9076a970146856951aee1ad15284b8ab1','stopped',1,0,53986717911430,8,8,'53986717911430/8/8','admitted','failed',NULL,'failed',1,103,0,104,0,0,1800000083.0,NULL,1800000084.0,NULL,NULL,'stopped','The owner stopped it.',NULL,NULL,0,0,NULL,NULL,NULL,0,0,NULL,3146721648);
INSERT INTO "peerturn_entries" VALUES(108,'peer-9bd44963ddf4f62ee2fe80f8b453f5fad46f4c3aec53545899adc9519bf1f025','revoked',1,0,53986717911430,9,9,'53986717911430/9/9','admitted','failed',NULL,'failed',1,110,0,116,0,0,1800000088.0,1800000089.0,1800000092.0,NULL,NULL,'grant_revoked','This source has no grant for this recipient. Ask the conversation''s owner to allow it.','withheld',9,0,0,NULL,NULL,NULL,0,0,NULL,561451650);
INSERT INTO "peerturn_entries" VALUES(120,'peer-471f1d34e37069ca0e4e9749802facf29111df1d6ac9c4a884d63c5417b098bc','changed',1,0,53986717911430,10,10,'53986717911430/10/10','admitted','failed',NULL,'failed',1,122,0,123,0,0,1800000096.0,NULL,1800000098.0,NULL,NULL,'recipient_unavailable','No conversation has the identity that this recipient names. Restore its original connection, or discover recipients again.',NULL,NULL,0,0,NULL,NULL,NULL,0,0,NULL,1343248915);
INSERT INTO "peerturn_entries" VALUES(127,'peer-8c2bb8acc10f87060813eab6ba75458a7764dcf7b70e239238079ef23d99da35','ended',1,0,64895050828360,11,12,'64895050828360/11/12','admitted','failed',NULL,'dropped',0,129,0,132,0,1,1800000103.0,NULL,1800000105.0,NULL,NULL,'source_unavailable','The source is not an open source of this requester, or its Goal lifetime has ended. Check parent_request_id, or open a new source.',NULL,NULL,0,0,NULL,NULL,NULL,0,0,NULL,2801086231);
INSERT INTO "peerturn_entries" VALUES(136,'peer-1c6fc2873f5c86ceb35aa98cb8ac8d88191fd1072f273d53ad78de1595b07f6b','misrouted',1,0,53986717911430,12,13,'53986717911430/12/13','admitted','failed',NULL,'failed',1,138,0,139,0,0,1800000109.0,NULL,1800000110.0,NULL,NULL,'route_mismatch','The request''s saved return route is missing or disagrees with it. Run `peerturn verify`, and restore the route or send a new request.',NULL,NULL,0,0,NULL,NULL,NULL,0,0,NULL,1297243956);
INSERT INTO "peerturn_entries" VALUES(143,'peer-31b173c1faa1a366ccb90d5d33fbbcfc23170caad56183b1de4fa1e7e9a709d5','holder-lost',1,0,53986717911430,13,14,'53986717911430/13/14','admitted','failed',NULL,'failed',1,145,0,147,0,0,1800000114.0,1800000115.0,1800000119.0,NULL,NULL,'holder_lost','The process that ran it ended before it saved any output.',NULL,14,0,0,NULL,NULL,NULL,0,0,NULL,1648343735);
INSERT INTO "peerturn_entries" VALUES(151,'peer-9dc540c470b86325c676889ae181f4e0448a2646ada7a8cb52d86bef78acec56','unwritten',1,0,53986717911430,14,15,'53986717911430/14/15','admitted','failed',NULL,'owed',1,153,0,157,0,0,1800000124.0,1800000125.0,1800000128.0,NULL,NULL,'result_write_failed','ZeroDivisionError: division by zero','owed',15,0,0,NULL,NULL,NULL,0,0,NULL,2781033535);
INSERT INTO "peerturn_entries" VALUES(161,'peer-87876e198e4a15751e2418f8631b1424f300b4d4eb1104c5979ae2f10009d2b4','queue',1,0,53986717911430,15,16,'53986717911430/15/16','admitted','queued',NULL,'queued',1,163,0,163,0,0,1800000132.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,NULL,NULL,0,0,NULL,0);
INSERT INTO "peerturn_entries" VALUES(164,'human-queued','queue',0,0,0,0,0,'0/0/0',NULL,'queued',NULL,'queued',0,164,0,164,0,0,1800000133.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,NULL,NULL,0,0,NULL,0);
INSERT INTO "peerturn_entries" VALUES(165,'peer-9dfc459182f2e74e0672d001f6b488e301019c960866cb6be8b9ead15bf7b5f4','queue',1,0,53986717911430,15,16,'53986717911430/15/16','pending',NULL,NULL,'pending',1,165,0,165,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,NULL,NULL,0,0,NULL,0);
INSERT INTO "peerturn_entries" VALUES(169,'peer-29f4a87b11eaef4ea684045b3032a51c237f14932adc56dc1f7e58a0157add3a','running',1,0,53986717911430,16,17,'53986717911430/16/17','admitted','running',NULL,'held',1,171,0,172,0,0,1800000138.0,1800000139.0,NULL,NULL,'433d2e44fed8b6b8',NULL,NULL,NULL,17,0,0,NULL,NULL,NULL,0,0,NULL,0);
INSERT INTO "peerturn_entries" VALUES(176,'peer-2f8a472404ef3460f613bee979705e192777bcc70f4620b31bd54e77f24aee05','saved',1,0,53986717911430,17,18,'53986717911430/17/18','admitted','saved-output',NULL,'held',1,178,0,180,0,0,1800000143.0,1800000144.0,NULL,NULL,'433d2e44fed8b6b8',NULL,NULL,NULL,18,0,0,NULL,NULL,NULL,0,0,NULL,0);
INSERT INTO "peerturn_entries" VALUES(184,'peer-b8b8b41a9dee926dd5f35696fe1c98393192f8dea3403d88428655c5ca0a7d1e','interrupting',1,0,53986717911430,18,19,'53986717911430/18/19','cancelled','interrupting',NULL,'held',0,186,0,189,0,0,1800000149.0,1800000150.0,NULL,NULL,'433d2e44fed8b6b8',NULL,NULL,NULL,19,0,0,NULL,NULL,NULL,0,0,NULL,0);
INSERT INTO "peerturn_entries" VALUES(193,'peer-7ae05dad6639b250a9dc4e5e14450df03a88df4151f501ec8db0b808f73eb3f8','disconnected',1,0,53986717911430,19,20,'53986717911430/19/20','admitted','queued',NULL,'queued',1,195,0,195,0,0,1800000155.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,NULL,NULL,0,0,NULL,0);
INSERT INTO "peerturn_entries" VALUES(199,'human-hosted','hosted',0,0,0,0,0,'0/0/0',NULL,'completed',NULL,NULL,0,199,0,201,0,0,1800000165.0,1800000166.0,1800000168.0,NULL,NULL,NULL,NULL,NULL,26,0,0,NULL,NULL,NULL,1,1,NULL,0);
INSERT INTO "peerturn_entries" VALUES(205,'peer-1140ef71b39aa3140f959f3282f50aa66b59dd5d0a2fa43778078f4be2dd78f4','wrapped',1,0,53986717911430,21,27,'53986717911430/21/27','admitted','published','published','returned',1,207,211,211,0,0,1800000172.0,1800000173.0,1800000175.0,1800000175.0,NULL,NULL,NULL,NULL,27,0,0,NULL,NULL,NULL,0,0,NULL,0);
INSERT INTO "peerturn_entries" VALUES(215,'peer-0d270a2f3027bb1490fcb213e0148304bf9bb2404c553b217ff735f83f912a2d','paused',1,0,53986717911430,22,28,'53986717911430/22/28','admitted','failed',NULL,'failed',1,217,0,219,0,0,1800000179.0,1800000180.0,1800000181.0,NULL,NULL,'outage','Rate limited',NULL,28,0,0,NULL,NULL,NULL,0,0,NULL,1864581378);
INSERT INTO "peerturn_entries" VALUES(223,'peer-f1b29d37a3cf6efbb0e2e7cd8b3d59917208f7640978ed0b76682ec1c84c0e6b','deadline',1,0,53986717911430,23,29,'53986717911430/23/29','admitted','queued',NULL,'queued',1,225,0,225,0,0,1800000185.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,2800000185.0,2800000185.0,0,0,NULL,0);
INSERT INTO "peerturn_entries" VALUES(229,'peer-7227373288fa497a6525303e1e96e36b963b55cf1125c71abce4b35632461914','expired',1,0,53986717911430,24,30,'53986717911430/24/30','admitted','failed',NULL,'failed',1,231,0,232,0,0,1800000189.0,NULL,1800000190.0,NULL,NULL,'expired','The revision''s deadline has passed. Revise the request to ask again.',NULL,NULL,0,0,NULL,1800000189.0,NULL,0,0,NULL,2091210264);
INSERT INTO "peerturn_entries" VALUES(236,'peer-edd10e8b35b56d1998a7f9a25443c9b173f6937445e0d0d6cd08bfeb62f829ad','timed_out',1,0,53986717911430,25,31,'53986717911430/25/31','admitted','failed',NULL,'failed',1,238,0,241,0,0,1800000194.0,1800000195.0,1800000197.0,NULL,NULL,'timed_out','Its holder stopped it.',NULL,31,0,0,NULL,NULL,NULL,0,0,NULL,1985412690);
INSERT INTO "peerturn_entries" VALUES(245,'peer-b6d5d552cec24d306c4e4db7fd0da8a20271b1371a6daff68942f9abdeb18e9e','shutdown',1,0,53986717911430,26,32,'53986717911430/26/32','admitted','failed',NULL,'failed',1,247,0,250,0,0,1800000201.0,1800000202.0,1800000204.0,NULL,NULL,'shutdown','Its holder stopped it.',NULL,32,0,0,NULL,NULL,NULL,0,0,NULL,1985412690);
INSERT INTO "peerturn_entries" VALUES(254,'peer-03e95080795c2c53b5d25e3aacbbd965d4f46d62a7fee4a38e24a0d3ecfc2a63','dismissed',1,0,53986717911430,27,33,'53986717911430/27/33','dismissed','failed',NULL,'dropped',1,256,0,259,0,0,1800000208.0,1800000209.0,1800000210.0,NULL,NULL,'executor_error','Down',NULL,33,0,0,NULL,NULL,NULL,0,0,NULL,3167567621);
INSERT INTO "peerturn_entries" VALUES(263,'peer-29a7355e7c8d51805cc76d8c3e741ab688d1f982c63bffb3c38a6bbc71e624f8','given-up',1,0,53986717911430,28,34,'53986717911430/28/34','admitted','failed',NULL,'failed',1,265,0,270,0,0,1800000216.0,1800000217.0,1800000219.0,NULL,NULL,'executor_error','The line dropped','given-up',34,0,0,NULL,NULL,NULL,0,0,NULL,2950898150);
INSERT INTO "peerturn_entries" VALUES(274,'peer-4dda6ca2b55b2cc66e8fa9fdfea7f95a5f90ad7e8808cb59ea7a616a8cdac5a7','unverified',1,0,53986717911430,29,35,'53986717911430/29/35','admitted','failed',NULL,'owed',1,276,0,281,0,0,1800000224.0,1800000225.0,1800000227.0,NULL,NULL,'unverified','The conversation''s identity was not checked after the output was saved.','unverified',35,1,0,NULL,NULL,NULL,0,0,NULL,3187495832);
INSERT INTO "peerturn_entries" VALUES(285,'peer-263b7117cf7a8f3580d561574e9e75ec90d687c3bd0d02822f1e9090d9488b7b','budget',1,0,53986717911430,30,36,'53986717911430/30/36','admitted','published','published','returned',1,287,291,291,0,0,1800000232.0,1800000233.0,1800000235.0,1800000235.0,NULL,NULL,NULL,NULL,36,0,0,NULL,NULL,NULL,0,0,NULL,0);
CREATE TABLE peerturn_erased (
    subject         INTEGER PRIMARY KEY,
    last_event      INTEGER NOT NULL,
    session_id      TEXT NOT NULL,
    key             TEXT,
    revision        INTEGER,
    earlier_results INTEGER
);
INSERT INTO "peerturn_erased" VALUES(297,305,'erased',NULL,NULL,NULL);
INSERT INTO "peerturn_erased" VALUES(299,304,'erased','peer-6bd050f3181e6fc076b03412fd146be96c89242e85a78448f9cd8134ce16dc92',1,0);
CREATE TABLE peerturn_erased_runs (
    key    TEXT PRIMARY KEY,
    holder TEXT NOT NULL,
    thread TEXT NOT NULL,
    until  REAL NOT NULL
) WITHOUT ROWID;
INSERT INTO "peerturn_erased_runs" VALUES('peer-6bd050f3181e6fc076b03412fd146be96c89242e85a78448f9cd8134ce16dc92','433d2e44fed8b6b8','5a8dd6f6bd2d604e7e13ce3c2079d65a68668df97719149828452c4edd5f8832',1800000309.0);
CREATE TABLE peerturn_grants (
    id         INTEGER PRIMARY KEY,  -- the seq of its first event
    source     INTEGER NOT NULL REFERENCES peerturn_sources,
    address    INTEGER NOT NULL REFERENCES peerturn_addresses,
    state      TEXT NOT NULL,
    last_event INTEGER NOT NULL, revoked_at INTEGER NOT NULL DEFAULT 0, turns_per_hour INTEGER,
    UNIQUE (source, address)
);
INSERT INTO "peerturn_grants" VALUES(2,1,1,'allowed',2,0,NULL);
INSERT INTO "peerturn_grants" VALUES(17,2,2,'allowed',17,0,NULL);
INSERT INTO "peerturn_grants" VALUES(51,3,3,'allowed',51,0,NULL);
INSERT INTO "peerturn_grants" VALUES(63,4,4,'allowed',63,0,NULL);
INSERT INTO "peerturn_grants" VALUES(74,5,5,'allowed',74,0,NULL);
INSERT INTO "peerturn_grants" VALUES(82,6,6,'allowed',82,0,NULL);
INSERT INTO "peerturn_grants" VALUES(90,7,7,'allowed',90,0,NULL);
INSERT INTO "peerturn_grants" VALUES(99,8,8,'allowed',99,0,NULL);
INSERT INTO "peerturn_grants" VALUES(106,9,9,'revoked',113,113,NULL);
INSERT INTO "peerturn_grants" VALUES(118,10,10,'allowed',118,0,NULL);
INSERT INTO "peerturn_grants" VALUES(125,11,12,'lapsed',131,0,NULL);
INSERT INTO "peerturn_grants" VALUES(134,12,13,'allowed',134,0,NULL);
INSERT INTO "peerturn_grants" VALUES(141,13,14,'allowed',141,0,NULL);
INSERT INTO "peerturn_grants" VALUES(149,14,15,'allowed',149,0,NULL);
INSERT INTO "peerturn_grants" VALUES(159,15,16,'allowed',159,0,NULL);
INSERT INTO "peerturn_grants" VALUES(167,16,17,'allowed',167,0,NULL);
INSERT INTO "peerturn_grants" VALUES(174,17,18,'allowed',174,0,NULL);
INSERT INTO "peerturn_grants" VALUES(182,18,19,'allowed',182,0,NULL);
INSERT INTO "peerturn_grants" VALUES(191,19,20,'allowed',191,0,NULL);
INSERT INTO "peerturn_grants" VALUES(197,20,26,'allowed',197,0,NULL);
INSERT INTO "peerturn_grants" VALUES(203,21,27,'allowed',203,0,NULL);
INSERT INTO "peerturn_grants" VALUES(213,22,28,'allowed',213,0,NULL);
INSERT INTO "peerturn_grants" VALUES(221,23,29,'allowed',221,0,NULL);
INSERT INTO "peerturn_grants" VALUES(227,24,30,'allowed',227,0,NULL);
INSERT INTO "peerturn_grants" VALUES(234,25,31,'allowed',234,0,NULL);
INSERT INTO "peerturn_grants" VALUES(243,26,32,'allowed',243,0,NULL);
INSERT INTO "peerturn_grants" VALUES(252,27,33,'allowed',252,0,NULL);
INSERT INTO "peerturn_grants" VALUES(261,28,34,'allowed',261,0,NULL);
INSERT INTO "peerturn_grants" VALUES(272,29,35,'allowed',272,0,NULL);
INSERT INTO "peerturn_grants" VALUES(283,30,36,'allowed',283,0,1);
INSERT INTO "peerturn_grants" VALUES(293,31,37,'allowed',293,0,NULL);
CREATE TABLE peerturn_inputs (
    entry        INTEGER PRIMARY KEY REFERENCES peerturn_entries,
    created_at   REAL NOT NULL,
    digest       TEXT NOT NULL,
    message      TEXT NOT NULL,  -- a person's text, or the brief's purpose
    operation_id TEXT,
    reason       TEXT,
    brief        TEXT  -- canonical JSON
, message_checksum INTEGER, checksum INTEGER, data TEXT);
INSERT INTO "peerturn_inputs" VALUES(19,1800000022.0,'f45952764c55ed327bb3371ee17046f7e2d7a9ecc7891e1b62736155eb7eed7c','About corrected','corrected','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About corrected","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',1970801561,310376947,NULL);
INSERT INTO "peerturn_inputs" VALUES(29,1800000028.0,'4edd50f018da455b062ca151ba37ed85b604b9ada37ac92c8ba3eb1d7caf05f5','Never run','revise-1','The scope changed','{"schema_version":"collaboration_brief_v0","purpose":"Never run","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',868513887,892970608,NULL);
INSERT INTO "peerturn_inputs" VALUES(34,1800000029.0,'d2768d1aab807d8479eeba80f527e5e6ea6ec811f9448c89d8b7dd2123baa7f9','检查发票 🧾','revise-2','The scope changed','{"schema_version":"collaboration_brief_v0","purpose":"检查发票 🧾","context":"The policy changed last week.","constraints":["Read only"],"inputs":[{"ref":"notes/发票.md","description":"The owner''s notes","sha256":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","delegation":{"operation_id":"earlier","ref":"out.md","relation":"uses"}}],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',640126195,2027380294,NULL);
INSERT INTO "peerturn_inputs" VALUES(43,1800000034.0,'3442f7e2e478f97ed83356eb9e574fb633d8e8a66fe1aa476098ad945b784edf','The last word','revise-3','The scope changed','{"schema_version":"collaboration_brief_v0","purpose":"The last word","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',1318513348,3511566170,NULL);
INSERT INTO "peerturn_inputs" VALUES(53,1800000041.0,'936f2459068b56bbad0c0b56498a16259dd351a55e0ec595e3956c58796ee79e','About recovered','recovered','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About recovered","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',658770272,3564387608,NULL);
INSERT INTO "peerturn_inputs" VALUES(65,1800000054.0,'','Hello',NULL,NULL,NULL,4157704578,4282505490,NULL);
INSERT INTO "peerturn_inputs" VALUES(68,1800000057.0,'','Say more',NULL,NULL,NULL,3568317040,4282505490,NULL);
INSERT INTO "peerturn_inputs" VALUES(71,1800000060.0,'','Never mind',NULL,NULL,NULL,2122112780,4282505490,NULL);
INSERT INTO "peerturn_inputs" VALUES(76,1800000065.0,'186ed869e3d80f7d65f7c027458eaa98e354c7d8723c91d45483fd55162f9e23','About cancelled','cancelled','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About cancelled","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',1112595633,525067896,NULL);
INSERT INTO "peerturn_inputs" VALUES(84,1800000070.0,'a94790ef6ddd9549f2b283fd6d205db182e429b799d4e7da42de4781a5e0a871','About executor-error','executor-error','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About executor-error","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',1021199567,4048556626,NULL);
INSERT INTO "peerturn_inputs" VALUES(92,1800000076.0,'6a20045d62dab1aac429fe88cfba5fc9381daa76db7016817f5d75c28c227e25','About invalid-answer','invalid-answer','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About invalid-answer","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',1681004070,834035837,NULL);
INSERT INTO "peerturn_inputs" VALUES(101,1800000083.0,'5ee6d34aa1628a82f885e4bbab742bb21d09f9135c34ce37cec100e7d7058a67','About stopped','stopped','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About stopped","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',398046980,2597687535,NULL);
INSERT INTO "peerturn_inputs" VALUES(108,1800000088.0,'6164b21dfd989317e7380b2511bfa4cbbe3b2984951b1610a42d3a9e4a32744d','About revoked','revoked','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About revoked","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',213750565,1845140125,NULL);
INSERT INTO "peerturn_inputs" VALUES(120,1800000096.0,'039e0e0358e7f3b5cf79f3a217ae9968b1d9ad244b87995b6d042890767128d0','About changed','changed','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About changed","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',317506066,1251021338,NULL);
INSERT INTO "peerturn_inputs" VALUES(127,1800000103.0,'2e45112211c4ed6c973306c319b0090799d9594fc1384647d8027a63401d7940','About ended','ended','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About ended","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',1175626323,3114039945,NULL);
INSERT INTO "peerturn_inputs" VALUES(136,1800000109.0,'db52dcbb1bfd8af605ccc569f932897f67d009ae8a89e94ed23fd0141d625029','About misrouted','misrouted','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About misrouted","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',3797992154,1283156001,NULL);
INSERT INTO "peerturn_inputs" VALUES(143,1800000114.0,'383581f68e94e09e23315c8f2a75d057a784cb04ed5030bf062e7befd65bad4b','About holder-lost','holder-lost','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About holder-lost","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',1423043240,923154867,NULL);
INSERT INTO "peerturn_inputs" VALUES(151,1800000124.0,'d2a4e24d2a94f500b8750d6e0694d3631496f6357e3ef1fd149ed528ce901d1a','About unwritten','unwritten','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About unwritten","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',3705369698,1732742036,NULL);
INSERT INTO "peerturn_inputs" VALUES(161,1800000132.0,'1ab1aed2a8febb5bae0a711b8f5843a5c162247eaca36bb23dc19ce86fb8c718','About queue','queue','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About queue","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',1751976831,3901734251,NULL);
INSERT INTO "peerturn_inputs" VALUES(164,1800000133.0,'','Behind the request',NULL,NULL,NULL,1972899160,4282505490,NULL);
INSERT INTO "peerturn_inputs" VALUES(165,1800000134.0,'001a9f586d7518f6f9db5da77910fb11f1c3903ca3614d7a29be957d1c59ead0','About queue-pending','queue-pending','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About queue-pending","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',616037095,3938396106,NULL);
INSERT INTO "peerturn_inputs" VALUES(169,1800000138.0,'c3a8f86fa2dc79f008b6cddbf3398257103702cd09df7365f892f2586010f507','About running','running','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About running","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',2654893703,384876369,NULL);
INSERT INTO "peerturn_inputs" VALUES(176,1800000143.0,'f262928e690043bbccac474f9a54451634ca60ea58a31b5ef06738b3e9a1338e','About saved','saved','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About saved","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',4000556857,4271071412,NULL);
INSERT INTO "peerturn_inputs" VALUES(184,1800000149.0,'fcb111b40ac01256ceee06efc50dd241fa804166940e249d487a4ec35384248e','About interrupting','interrupting','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About interrupting","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',3046335358,898490571,NULL);
INSERT INTO "peerturn_inputs" VALUES(193,1800000155.0,'137cf95021bde52699b5a18bb5aa84efdce7d9ffec255ed2b6cb0cd34db7900f','About disconnected','disconnected','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About disconnected","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',3068000894,2203732990,NULL);
INSERT INTO "peerturn_inputs" VALUES(199,1800000165.0,'','',NULL,NULL,NULL,0,3780967222,'{"image":"发票.png"}');
INSERT INTO "peerturn_inputs" VALUES(205,1800000172.0,'b4bdf3a380e98e5d6c951e731a02339e8e02e10ae865943a5d532e366ba8d9dd','About wrapped','wrapped','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About wrapped","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',2325728875,972482783,NULL);
INSERT INTO "peerturn_inputs" VALUES(215,1800000179.0,'6dfaf2fd313d1cb5595506d0afdddef29466a827c1a73e65ebe6b93ba806cf00','About paused','paused','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About paused","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',1386709664,3870894637,NULL);
INSERT INTO "peerturn_inputs" VALUES(223,1800000185.0,'fcd83c78f3bb41f868999d95670da5bafd0b4f5c00cfa8abf4d0da6944c80672','About deadline','deadline','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About deadline","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',421986631,3508874261,NULL);
INSERT INTO "peerturn_inputs" VALUES(229,1800000189.0,'85fbadfc6136d3ffc8bad006cfd313e3bde1e608e2648438d08c801a6f0ce4f1','About expired','expired','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About expired","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',2823819939,1283464470,NULL);
INSERT INTO "peerturn_inputs" VALUES(236,1800000194.0,'0c3776d9790d2c96cab591a0444b4c0d124c795b543959dbf790b8b2d0fea134','About timed_out','timed_out','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About timed_out","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',879285167,3952192115,NULL);
INSERT INTO "peerturn_inputs" VALUES(245,1800000201.0,'71ef886c1ffe1abc11406937e8260113a97f273440a5a05745fd6d693d1fa60c','About shutdown','shutdown','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About shutdown","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',1002613623,1025477086,NULL);
INSERT INTO "peerturn_inputs" VALUES(254,1800000208.0,'4ee6554e544c3391db5c17a4621abc670bf806c012ddfa42e4c7c36ad759b149','About dismissed','dismissed','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About dismissed","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',321353782,1361561063,NULL);
INSERT INTO "peerturn_inputs" VALUES(263,1800000216.0,'f3bdcd008ad24e7cfb06a64c1560cae8c85a076554a44a9eee109a4a298526fe','About given-up','given-up','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About given-up","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',1791669669,2802357788,NULL);
INSERT INTO "peerturn_inputs" VALUES(274,1800000224.0,'583251a864f2b7c5a08cc997033e9c4ee80ba614f6682cfcae0ef566b4e8c1c8','About unverified','unverified','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About unverified","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',3035704770,3545918452,NULL);
INSERT INTO "peerturn_inputs" VALUES(285,1800000232.0,'3ab39038143f2a30871536f70d845ca8c63b8034c5d8541da838d39963a13e1d','About budget','budget','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About budget","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}',1743010624,1250686135,NULL);
CREATE TABLE peerturn_journal (
    seq      INTEGER PRIMARY KEY,
    subject  INTEGER NOT NULL,  -- a grant or an entry
    previous INTEGER NOT NULL,  -- 0 for its first event
    at       REAL NOT NULL,
    machine  TEXT NOT NULL,
    trigger  TEXT NOT NULL,
    source   TEXT NOT NULL,  -- empty for its first state
    dest     TEXT NOT NULL,
    cause    TEXT NOT NULL  -- empty unless a Turn is failing
, format INTEGER);
INSERT INTO "peerturn_journal" VALUES(1,-1,0,1800000005.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(2,2,0,1800000006.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(3,-1,1,1800000006.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(15,13,14,1800000015.0,'turn','complete','running','completed','',2);
INSERT INTO "peerturn_journal" VALUES(16,-2,0,1800000020.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(17,17,0,1800000021.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(18,-2,16,1800000021.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(19,19,0,1800000022.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(20,19,19,1800000022.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(21,19,20,1800000022.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(22,19,21,1800000023.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(23,19,22,1800000024.0,'turn','save_output','running','saved-output','',2);
INSERT INTO "peerturn_journal" VALUES(24,19,23,1800000025.0,'turn','publish','saved-output','published','',2);
INSERT INTO "peerturn_journal" VALUES(25,19,24,1800000025.0,'result','create','','published','',2);
INSERT INTO "peerturn_journal" VALUES(26,19,25,1800000026.0,'result','read','published','read','',2);
INSERT INTO "peerturn_journal" VALUES(27,19,26,1800000027.0,'result','consume','read','consumed','',2);
INSERT INTO "peerturn_journal" VALUES(28,19,27,1800000028.0,'revision','supersede','admitted','superseded','',2);
INSERT INTO "peerturn_journal" VALUES(29,29,0,1800000028.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(30,29,29,1800000028.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(31,29,30,1800000028.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(32,29,31,1800000029.0,'revision','supersede','admitted','superseded','',2);
INSERT INTO "peerturn_journal" VALUES(33,29,32,1800000029.0,'turn','supersede','queued','superseded','',2);
INSERT INTO "peerturn_journal" VALUES(34,34,0,1800000029.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(35,34,34,1800000029.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(36,34,35,1800000029.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(37,34,36,1800000030.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(38,34,37,1800000031.0,'turn','save_output','running','saved-output','',2);
INSERT INTO "peerturn_journal" VALUES(39,34,38,1800000032.0,'turn','publish','saved-output','published','',2);
INSERT INTO "peerturn_journal" VALUES(40,34,39,1800000032.0,'result','create','','published','',2);
INSERT INTO "peerturn_journal" VALUES(41,34,40,1800000033.0,'result','read','published','read','',2);
INSERT INTO "peerturn_journal" VALUES(42,34,41,1800000034.0,'revision','supersede','admitted','superseded','',2);
INSERT INTO "peerturn_journal" VALUES(43,43,0,1800000034.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(44,43,43,1800000034.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(45,43,44,1800000034.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(46,43,45,1800000035.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(47,43,46,1800000036.0,'turn','save_output','running','saved-output','',2);
INSERT INTO "peerturn_journal" VALUES(48,43,47,1800000037.0,'turn','publish','saved-output','published','',2);
INSERT INTO "peerturn_journal" VALUES(49,43,48,1800000037.0,'result','create','','published','',2);
INSERT INTO "peerturn_journal" VALUES(50,-3,0,1800000039.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(51,51,0,1800000040.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(52,-3,50,1800000040.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(53,53,0,1800000041.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(54,53,53,1800000041.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(55,53,54,1800000041.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(56,53,55,1800000042.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(57,53,56,1800000043.0,'turn','save_output','running','saved-output','',2);
INSERT INTO "peerturn_journal" VALUES(58,53,57,1800000044.0,'turn','fail','saved-output','failed','executor_error',2);
INSERT INTO "peerturn_journal" VALUES(59,53,58,1800000044.0,'answer','create','','owed','',2);
INSERT INTO "peerturn_journal" VALUES(60,53,59,1800000049.0,'answer','recover','owed','recovered','',2);
INSERT INTO "peerturn_journal" VALUES(61,53,60,1800000049.0,'result','create','','published','',2);
INSERT INTO "peerturn_journal" VALUES(62,-4,0,1800000051.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(63,63,0,1800000052.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(64,-4,62,1800000052.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(65,65,0,1800000054.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(66,65,65,1800000055.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(67,65,66,1800000056.0,'turn','complete','running','completed','',2);
INSERT INTO "peerturn_journal" VALUES(68,68,0,1800000057.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(69,68,68,1800000058.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(70,68,69,1800000059.0,'turn','complete','running','completed','',2);
INSERT INTO "peerturn_journal" VALUES(71,71,0,1800000060.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(72,71,71,1800000061.0,'turn','cancel','queued','cancelled','',2);
INSERT INTO "peerturn_journal" VALUES(73,-5,0,1800000063.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(74,74,0,1800000064.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(75,-5,73,1800000064.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(76,76,0,1800000065.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(77,76,76,1800000065.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(78,76,77,1800000065.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(79,76,78,1800000066.0,'revision','cancel','admitted','cancelled','',2);
INSERT INTO "peerturn_journal" VALUES(80,76,79,1800000066.0,'turn','cancel','queued','cancelled','',2);
INSERT INTO "peerturn_journal" VALUES(81,-6,0,1800000068.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(82,82,0,1800000069.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(83,-6,81,1800000069.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(84,84,0,1800000070.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(85,84,84,1800000070.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(86,84,85,1800000070.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(87,84,86,1800000071.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(88,84,87,1800000072.0,'turn','fail','running','failed','executor_error',2);
INSERT INTO "peerturn_journal" VALUES(89,-7,0,1800000074.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(90,90,0,1800000075.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(91,-7,89,1800000075.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(92,92,0,1800000076.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(93,92,92,1800000076.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(94,92,93,1800000076.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(95,92,94,1800000077.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(96,92,95,1800000078.0,'turn','save_output','running','saved-output','',2);
INSERT INTO "peerturn_journal" VALUES(97,92,96,1800000079.0,'turn','fail','saved-output','failed','invalid_answer',2);
INSERT INTO "peerturn_journal" VALUES(98,-8,0,1800000081.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(99,99,0,1800000082.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(100,-8,98,1800000082.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(101,101,0,1800000083.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(102,101,101,1800000083.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(103,101,102,1800000083.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(104,101,103,1800000084.0,'turn','fail','queued','failed','stopped',2);
INSERT INTO "peerturn_journal" VALUES(105,-9,0,1800000086.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(106,106,0,1800000087.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(107,-9,105,1800000087.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(108,108,0,1800000088.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(109,108,108,1800000088.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(110,108,109,1800000088.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(111,108,110,1800000089.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(112,108,111,1800000090.0,'turn','save_output','running','saved-output','',2);
INSERT INTO "peerturn_journal" VALUES(113,106,106,1800000091.0,'grant','revoke','allowed','revoked','',2);
INSERT INTO "peerturn_journal" VALUES(114,108,112,1800000092.0,'turn','fail','saved-output','failed','grant_revoked',2);
INSERT INTO "peerturn_journal" VALUES(115,108,114,1800000092.0,'answer','create','','owed','',2);
INSERT INTO "peerturn_journal" VALUES(116,108,115,1800000092.0,'answer','withhold','owed','withheld','',2);
INSERT INTO "peerturn_journal" VALUES(117,-10,0,1800000094.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(118,118,0,1800000095.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(119,-10,117,1800000095.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(120,120,0,1800000096.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(121,120,120,1800000096.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(122,120,121,1800000096.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(123,120,122,1800000098.0,'turn','fail','queued','failed','recipient_unavailable',2);
INSERT INTO "peerturn_journal" VALUES(124,-11,0,1800000101.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(125,125,0,1800000102.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(126,-11,124,1800000102.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(127,127,0,1800000103.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(128,127,127,1800000103.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(129,127,128,1800000103.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(130,-11,126,1800000104.0,'source','close','open','closed','',2);
INSERT INTO "peerturn_journal" VALUES(131,125,125,1800000104.0,'grant','lapse','allowed','lapsed','',2);
INSERT INTO "peerturn_journal" VALUES(132,127,129,1800000105.0,'turn','fail','queued','failed','source_unavailable',2);
INSERT INTO "peerturn_journal" VALUES(133,-12,0,1800000107.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(134,134,0,1800000108.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(135,-12,133,1800000108.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(136,136,0,1800000109.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(137,136,136,1800000109.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(138,136,137,1800000109.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(139,136,138,1800000110.0,'turn','fail','queued','failed','route_mismatch',2);
INSERT INTO "peerturn_journal" VALUES(140,-13,0,1800000112.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(141,141,0,1800000113.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(142,-13,140,1800000113.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(143,143,0,1800000114.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(144,143,143,1800000114.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(145,143,144,1800000114.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(146,143,145,1800000115.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(147,143,146,1800000119.0,'turn','fail','running','failed','holder_lost',2);
INSERT INTO "peerturn_journal" VALUES(148,-14,0,1800000122.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(149,149,0,1800000123.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(150,-14,148,1800000123.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(151,151,0,1800000124.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(152,151,151,1800000124.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(153,151,152,1800000124.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(154,151,153,1800000125.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(155,151,154,1800000126.0,'turn','save_output','running','saved-output','',2);
INSERT INTO "peerturn_journal" VALUES(156,151,155,1800000128.0,'turn','fail','saved-output','failed','result_write_failed',2);
INSERT INTO "peerturn_journal" VALUES(157,151,156,1800000128.0,'answer','create','','owed','',2);
INSERT INTO "peerturn_journal" VALUES(158,-15,0,1800000130.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(159,159,0,1800000131.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(160,-15,158,1800000131.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(161,161,0,1800000132.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(162,161,161,1800000132.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(163,161,162,1800000132.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(164,164,0,1800000133.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(165,165,0,1800000134.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(166,-16,0,1800000136.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(167,167,0,1800000137.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(168,-16,166,1800000137.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(169,169,0,1800000138.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(170,169,169,1800000138.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(171,169,170,1800000138.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(172,169,171,1800000139.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(173,-17,0,1800000141.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(174,174,0,1800000142.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(175,-17,173,1800000142.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(176,176,0,1800000143.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(177,176,176,1800000143.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(178,176,177,1800000143.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(179,176,178,1800000144.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(180,176,179,1800000145.0,'turn','save_output','running','saved-output','',2);
INSERT INTO "peerturn_journal" VALUES(181,-18,0,1800000147.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(182,182,0,1800000148.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(183,-18,181,1800000148.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(184,184,0,1800000149.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(185,184,184,1800000149.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(186,184,185,1800000149.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(187,184,186,1800000150.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(188,184,187,1800000151.0,'revision','cancel','admitted','cancelled','',2);
INSERT INTO "peerturn_journal" VALUES(189,184,188,1800000151.0,'turn','interrupt','running','interrupting','',2);
INSERT INTO "peerturn_journal" VALUES(190,-19,0,1800000153.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(191,191,0,1800000154.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(192,-19,190,1800000154.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(193,193,0,1800000155.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(194,193,193,1800000155.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(195,193,194,1800000155.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(196,-20,0,1800000163.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(197,197,0,1800000164.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(198,-20,196,1800000164.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(199,199,0,1800000165.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(200,199,199,1800000166.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(201,199,200,1800000168.0,'turn','complete','running','completed','',2);
INSERT INTO "peerturn_journal" VALUES(202,-21,0,1800000170.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(203,203,0,1800000171.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(204,-21,202,1800000171.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(205,205,0,1800000172.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(206,205,205,1800000172.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(207,205,206,1800000172.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(208,205,207,1800000173.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(209,205,208,1800000174.0,'turn','save_output','running','saved-output','',2);
INSERT INTO "peerturn_journal" VALUES(210,205,209,1800000175.0,'turn','publish','saved-output','published','',2);
INSERT INTO "peerturn_journal" VALUES(211,205,210,1800000175.0,'result','create','','published','',2);
INSERT INTO "peerturn_journal" VALUES(212,-22,0,1800000177.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(213,213,0,1800000178.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(214,-22,212,1800000178.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(215,215,0,1800000179.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(216,215,215,1800000179.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(217,215,216,1800000179.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(218,215,217,1800000180.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(219,215,218,1800000181.0,'turn','fail','running','failed','outage',2);
INSERT INTO "peerturn_journal" VALUES(220,-23,0,1800000183.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(221,221,0,1800000184.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(222,-23,220,1800000184.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(223,223,0,1800000185.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(224,223,223,1800000185.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(225,223,224,1800000185.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(226,-24,0,1800000187.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(227,227,0,1800000188.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(228,-24,226,1800000188.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(229,229,0,1800000189.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(230,229,229,1800000189.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(231,229,230,1800000189.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(232,229,231,1800000190.0,'turn','fail','queued','failed','expired',2);
INSERT INTO "peerturn_journal" VALUES(233,-25,0,1800000192.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(234,234,0,1800000193.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(235,-25,233,1800000193.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(236,236,0,1800000194.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(237,236,236,1800000194.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(238,236,237,1800000194.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(239,236,238,1800000195.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(240,236,239,1800000196.0,'turn','interrupt','running','interrupting','timed_out',2);
INSERT INTO "peerturn_journal" VALUES(241,236,240,1800000197.0,'turn','fail','interrupting','failed','timed_out',2);
INSERT INTO "peerturn_journal" VALUES(242,-26,0,1800000199.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(243,243,0,1800000200.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(244,-26,242,1800000200.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(245,245,0,1800000201.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(246,245,245,1800000201.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(247,245,246,1800000201.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(248,245,247,1800000202.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(249,245,248,1800000203.0,'turn','interrupt','running','interrupting','shutdown',2);
INSERT INTO "peerturn_journal" VALUES(250,245,249,1800000204.0,'turn','fail','interrupting','failed','shutdown',2);
INSERT INTO "peerturn_journal" VALUES(251,-27,0,1800000206.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(252,252,0,1800000207.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(253,-27,251,1800000207.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(254,254,0,1800000208.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(255,254,254,1800000208.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(256,254,255,1800000208.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(257,254,256,1800000209.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(258,254,257,1800000210.0,'turn','fail','running','failed','executor_error',2);
INSERT INTO "peerturn_journal" VALUES(259,254,258,1800000211.0,'revision','dismiss','admitted','dismissed','',2);
INSERT INTO "peerturn_journal" VALUES(260,-28,0,1800000214.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(261,261,0,1800000215.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(262,-28,260,1800000215.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(263,263,0,1800000216.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(264,263,263,1800000216.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(265,263,264,1800000216.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(266,263,265,1800000217.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(267,263,266,1800000218.0,'turn','save_output','running','saved-output','',2);
INSERT INTO "peerturn_journal" VALUES(268,263,267,1800000219.0,'turn','fail','saved-output','failed','executor_error',2);
INSERT INTO "peerturn_journal" VALUES(269,263,268,1800000219.0,'answer','create','','owed','',2);
INSERT INTO "peerturn_journal" VALUES(270,263,269,1800000220.0,'answer','give_up','owed','given-up','',2);
INSERT INTO "peerturn_journal" VALUES(271,-29,0,1800000222.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(272,272,0,1800000223.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(273,-29,271,1800000223.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(274,274,0,1800000224.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(275,274,274,1800000224.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(276,274,275,1800000224.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(277,274,276,1800000225.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(278,274,277,1800000226.0,'turn','save_output','running','saved-output','',2);
INSERT INTO "peerturn_journal" VALUES(279,274,278,1800000227.0,'turn','fail','saved-output','failed','unverified',2);
INSERT INTO "peerturn_journal" VALUES(280,274,279,1800000227.0,'answer','create','','owed','',2);
INSERT INTO "peerturn_journal" VALUES(281,274,280,1800000227.0,'answer','doubt','owed','unverified','',2);
INSERT INTO "peerturn_journal" VALUES(282,-30,0,1800000229.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(283,283,0,1800000230.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(284,-30,282,1800000230.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(285,285,0,1800000232.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(286,285,285,1800000232.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(287,285,286,1800000232.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(288,285,287,1800000233.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(289,285,288,1800000234.0,'turn','save_output','running','saved-output','',2);
INSERT INTO "peerturn_journal" VALUES(290,285,289,1800000235.0,'turn','publish','saved-output','published','',2);
INSERT INTO "peerturn_journal" VALUES(291,285,290,1800000235.0,'result','create','','published','',2);
INSERT INTO "peerturn_journal" VALUES(292,-31,0,1800000237.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(293,293,0,1800000238.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(294,-31,292,1800000238.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(295,-32,0,1800000241.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(296,-33,0,1800000244.0,'source','create','','waiting','',2);
INSERT INTO "peerturn_journal" VALUES(297,297,0,1800000245.0,'grant','create','','allowed','',2);
INSERT INTO "peerturn_journal" VALUES(298,-33,296,1800000245.0,'source','answer','waiting','open','',2);
INSERT INTO "peerturn_journal" VALUES(299,299,0,1800000246.0,'revision','create','','pending','',2);
INSERT INTO "peerturn_journal" VALUES(300,299,299,1800000246.0,'revision','admit','pending','admitted','',2);
INSERT INTO "peerturn_journal" VALUES(301,299,300,1800000246.0,'turn','create','','queued','',2);
INSERT INTO "peerturn_journal" VALUES(302,299,301,1800000247.0,'turn','start','queued','running','',2);
INSERT INTO "peerturn_journal" VALUES(303,299,302,1800000249.0,'turn','interrupt','running','interrupting','stopped',2);
INSERT INTO "peerturn_journal" VALUES(304,299,303,1800000249.0,'turn','fail','interrupting','failed','stopped',2);
INSERT INTO "peerturn_journal" VALUES(305,297,297,1800000249.0,'grant','revoke','allowed','revoked','',2);
CREATE TABLE peerturn_lifetimes (
    id               INTEGER PRIMARY KEY,
    goal_id          TEXT NOT NULL,
    goal_instance_id TEXT NOT NULL,
    live             INTEGER NOT NULL,
    UNIQUE (goal_id, goal_instance_id)
);
INSERT INTO "peerturn_lifetimes" VALUES(1,'goal','ginst_11111111111111111111111111111111',1);
INSERT INTO "peerturn_lifetimes" VALUES(2,'ended-goal','ginst_22222222222222222222222222222222',0);
CREATE TABLE "peerturn_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "peerturn_migrations" VALUES(1,'peerturn','version_1','2027-01-02 12:45:56.033561+00:00');
INSERT INTO "peerturn_migrations" VALUES(2,'peerturn','version_2','2027-01-02 12:45:56.047294+00:00');
CREATE TABLE peerturn_occupied (
    session_id TEXT PRIMARY KEY REFERENCES peerturn_conversations,
    holder     TEXT NOT NULL,
    words      TEXT NOT NULL,
    checksum   INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO "peerturn_occupied" VALUES('occupied','433d2e44fed8b6b8','Open elsewhere',1321771689);
CREATE TABLE peerturn_outputs (
    entry INTEGER PRIMARY KEY REFERENCES peerturn_entries,
    size  INTEGER NOT NULL,  -- in bytes, before any cut
    text  TEXT NOT NULL
, checksum INTEGER);
INSERT INTO "peerturn_outputs" VALUES(19,185,'{"decision": "reject", "reason": "Checked.", "text": "The first conclusion", "request_revision": 1, "request_digest": "f45952764c55ed327bb3371ee17046f7e2d7a9ecc7891e1b62736155eb7eed7c"}',868996514);
INSERT INTO "peerturn_outputs" VALUES(34,201,'{"decision": "defer", "reason": "Checked.", "text": "It''s ''quoted'';\n-- \u7b2c\u4e8c\u884c", "request_revision": 3, "request_digest": "d2768d1aab807d8479eeba80f527e5e6ea6ec811f9448c89d8b7dd2123baa7f9"}',1617147515);
INSERT INTO "peerturn_outputs" VALUES(43,187,'{"decision": "no_change", "reason": "Checked.", "text": "The last conclusion", "request_revision": 4, "request_digest": "3442f7e2e478f97ed83356eb9e574fb633d8e8a66fe1aa476098ad945b784edf"}',1951044349);
INSERT INTO "peerturn_outputs" VALUES(53,182,'{"decision": "adopt", "reason": "Checked.", "text": "Saved in recovered", "request_revision": 1, "request_digest": "936f2459068b56bbad0c0b56498a16259dd351a55e0ec595e3956c58796ee79e"}',811482080);
INSERT INTO "peerturn_outputs" VALUES(65,12,'Hello to you',1762296239);
INSERT INTO "peerturn_outputs" VALUES(68,500,'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx',1858813810);
INSERT INTO "peerturn_outputs" VALUES(92,8,'Not JSON',158286980);
INSERT INTO "peerturn_outputs" VALUES(108,180,'{"decision": "adopt", "reason": "Checked.", "text": "Saved in revoked", "request_revision": 1, "request_digest": "6164b21dfd989317e7380b2511bfa4cbbe3b2984951b1610a42d3a9e4a32744d"}',76695786);
INSERT INTO "peerturn_outputs" VALUES(151,182,'{"decision": "adopt", "reason": "Checked.", "text": "Saved in unwritten", "request_revision": 1, "request_digest": "d2a4e24d2a94f500b8750d6e0694d3631496f6357e3ef1fd149ed528ce901d1a"}',2942620322);
INSERT INTO "peerturn_outputs" VALUES(176,178,'{"decision": "adopt", "reason": "Checked.", "text": "Saved in saved", "request_revision": 1, "request_digest": "f262928e690043bbccac474f9a54451634ca60ea58a31b5ef06738b3e9a1338e"}',4208798689);
INSERT INTO "peerturn_outputs" VALUES(199,10,'An invoice',4063032498);
INSERT INTO "peerturn_outputs" VALUES(205,185,'Here it is: {"decision": "adopt", "reason": "Checked.", "text": "Unwrapped", "request_revision": 1, "request_digest": "b4bdf3a380e98e5d6c951e731a02339e8e02e10ae865943a5d532e366ba8d9dd"}',2736521632);
INSERT INTO "peerturn_outputs" VALUES(263,181,'{"decision": "adopt", "reason": "Checked.", "text": "Saved in given-up", "request_revision": 1, "request_digest": "f3bdcd008ad24e7cfb06a64c1560cae8c85a076554a44a9eee109a4a298526fe"}',3547747652);
INSERT INTO "peerturn_outputs" VALUES(274,173,'{"decision": "adopt", "reason": "Checked.", "text": "It holds.", "request_revision": 1, "request_digest": "583251a864f2b7c5a08cc997033e9c4ee80ba614f6682cfcae0ef566b4e8c1c8"}',3482102931);
INSERT INTO "peerturn_outputs" VALUES(285,173,'{"decision": "adopt", "reason": "Checked.", "text": "It holds.", "request_revision": 1, "request_digest": "3ab39038143f2a30871536f70d845ca8c63b8034c5d8541da838d39963a13e1d"}',3572151386);
CREATE TABLE peerturn_pauses (
    session_id   TEXT PRIMARY KEY REFERENCES peerturn_conversations,
    failures     INTEGER NOT NULL,
    back_off     REAL NOT NULL,
    until        REAL,
    reason       TEXT,
    people_first INTEGER NOT NULL,
    checksum     INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO "peerturn_pauses" VALUES('dismissed',1,0.0,NULL,NULL,0,0);
INSERT INTO "peerturn_pauses" VALUES('executor-error',1,0.0,NULL,NULL,0,0);
INSERT INTO "peerturn_pauses" VALUES('given-up',1,0.0,NULL,NULL,0,0);
INSERT INTO "peerturn_pauses" VALUES('paused',3,15.0,1800086581.0,'Rate limited',0,1864581378);
INSERT INTO "peerturn_pauses" VALUES('recovered',1,0.0,NULL,NULL,0,0);
INSERT INTO "peerturn_pauses" VALUES('timed_out',1,0.0,NULL,NULL,0,0);
CREATE TABLE peerturn_reports (
    identity_sha256 TEXT PRIMARY KEY,
    report          TEXT NOT NULL  -- JSON
, checksum INTEGER) WITHOUT ROWID;
INSERT INTO "peerturn_reports" VALUES('57355662b45caeb33d7b0fea1f54b46fd6fe5e98d00cbbb057c49e58f1ecdae5','{"account": "owner"}',885697741);
CREATE TABLE peerturn_requesters (
    id       INTEGER PRIMARY KEY,
    lifetime INTEGER NOT NULL REFERENCES peerturn_lifetimes,
    agent_id TEXT NOT NULL, session_id TEXT, outstanding INTEGER NOT NULL DEFAULT 0,
    UNIQUE (lifetime, agent_id)
);
INSERT INTO "peerturn_requesters" VALUES(53986717911430,1,'asker','hosted',26);
INSERT INTO "peerturn_requesters" VALUES(64895050828360,2,'asker',NULL,0);
CREATE TABLE peerturn_run_reports (
    entry    INTEGER PRIMARY KEY REFERENCES peerturn_entries,
    checksum INTEGER NOT NULL,
    text     TEXT NOT NULL
);
INSERT INTO "peerturn_run_reports" VALUES(199,3379707848,'{"tokens":7}');
CREATE TABLE peerturn_servers (
    token      INTEGER NOT NULL,
    holder     TEXT NOT NULL,
    executor   TEXT,  -- NULL for any
    session_id TEXT,  -- NULL for all
    exclusive  INTEGER NOT NULL
);
INSERT INTO "peerturn_servers" VALUES(1054979537689148981,'433d2e44fed8b6b8',NULL,'pruned',0);
INSERT INTO "peerturn_servers" VALUES(1463885816542786361,'433d2e44fed8b6b8',NULL,'corrected',0);
INSERT INTO "peerturn_servers" VALUES(2496824363522238429,'433d2e44fed8b6b8',NULL,'recovered',0);
INSERT INTO "peerturn_servers" VALUES(3165848012158573007,'433d2e44fed8b6b8',NULL,'human',0);
INSERT INTO "peerturn_servers" VALUES(3521949200298330365,'433d2e44fed8b6b8',NULL,'executor-error',0);
INSERT INTO "peerturn_servers" VALUES(1074912316631823498,'433d2e44fed8b6b8',NULL,'invalid-answer',0);
INSERT INTO "peerturn_servers" VALUES(1336381801249524471,'433d2e44fed8b6b8',NULL,'revoked',0);
INSERT INTO "peerturn_servers" VALUES(4225548791164142238,'433d2e44fed8b6b8',NULL,'changed',0);
INSERT INTO "peerturn_servers" VALUES(4577298571633444250,'433d2e44fed8b6b8',NULL,'ended',0);
INSERT INTO "peerturn_servers" VALUES(3427159061189272816,'433d2e44fed8b6b8',NULL,'misrouted',0);
INSERT INTO "peerturn_servers" VALUES(4318569960213604534,'4e0f27f9f7a910b6',NULL,'holder-lost',0);
INSERT INTO "peerturn_servers" VALUES(875527355296720202,'0d387dd45ce301e9',NULL,'unwritten',0);
INSERT INTO "peerturn_servers" VALUES(4339197529978594527,'433d2e44fed8b6b8',NULL,'running',0);
INSERT INTO "peerturn_servers" VALUES(159222296822748232,'433d2e44fed8b6b8',NULL,'saved',0);
INSERT INTO "peerturn_servers" VALUES(1864449769089445720,'433d2e44fed8b6b8',NULL,'interrupting',0);
INSERT INTO "peerturn_servers" VALUES(2258312768108794584,'433d2e44fed8b6b8',NULL,'hosted',0);
INSERT INTO "peerturn_servers" VALUES(1422840841929620396,'433d2e44fed8b6b8',NULL,'wrapped',0);
INSERT INTO "peerturn_servers" VALUES(2735577111411833893,'433d2e44fed8b6b8',NULL,'paused',0);
INSERT INTO "peerturn_servers" VALUES(4529029124682453191,'433d2e44fed8b6b8',NULL,'expired',0);
INSERT INTO "peerturn_servers" VALUES(4243149733367144043,'433d2e44fed8b6b8',NULL,'timed_out',0);
INSERT INTO "peerturn_servers" VALUES(2369353594299898531,'433d2e44fed8b6b8',NULL,'shutdown',0);
INSERT INTO "peerturn_servers" VALUES(1629189528598764622,'433d2e44fed8b6b8',NULL,'dismissed',0);
INSERT INTO "peerturn_servers" VALUES(2527186909013364034,'433d2e44fed8b6b8',NULL,'given-up',0);
INSERT INTO "peerturn_servers" VALUES(1769456092807833409,'433d2e44fed8b6b8',NULL,'unverified',0);
INSERT INTO "peerturn_servers" VALUES(4086781976040944439,'433d2e44fed8b6b8',NULL,'budget',0);
INSERT INTO "peerturn_servers" VALUES(2588806225496080489,'433d2e44fed8b6b8',NULL,'erased',0);
CREATE TABLE peerturn_settings (
    only_row          INTEGER PRIMARY KEY CHECK (only_row = 1),
    runtime_id        TEXT NOT NULL,
    executors         TEXT NOT NULL,  -- a JSON list
    queued_peer_turns INTEGER NOT NULL,
    revisions         INTEGER NOT NULL,
    output_bytes      INTEGER NOT NULL,
    pruned_through    INTEGER NOT NULL  -- the journal is whole after this seq
, erasures INTEGER NOT NULL DEFAULT 0, scrubbed INTEGER NOT NULL DEFAULT 0);
INSERT INTO "peerturn_settings" VALUES(1,'7bd5d47e446fcec2a3d811736110e578','["codex", "other"]',1,5,400,15,1,1);
CREATE TABLE peerturn_sources (
    id                INTEGER PRIMARY KEY,
    parent_request_id TEXT NOT NULL UNIQUE,
    requester         INTEGER NOT NULL REFERENCES peerturn_requesters,
    open              INTEGER NOT NULL,
    opened_at         REAL NOT NULL,
    purpose           TEXT NOT NULL
, operator TEXT, waiting INTEGER NOT NULL DEFAULT 0, wants TEXT, last_event INTEGER NOT NULL DEFAULT 0, checksum INTEGER);
INSERT INTO "peerturn_sources" VALUES(1,'pruned',53986717911430,1,1800000005.0,'The source for pruned',NULL,0,NULL,3,250697136);
INSERT INTO "peerturn_sources" VALUES(2,'corrected',53986717911430,1,1800000020.0,'The source for corrected',NULL,0,NULL,18,3475619794);
INSERT INTO "peerturn_sources" VALUES(3,'recovered',53986717911430,1,1800000039.0,'The source for recovered',NULL,0,NULL,52,3831092790);
INSERT INTO "peerturn_sources" VALUES(4,'human',53986717911430,1,1800000051.0,'The source for human',NULL,0,NULL,64,1773444456);
INSERT INTO "peerturn_sources" VALUES(5,'cancelled',53986717911430,1,1800000063.0,'The source for cancelled',NULL,0,NULL,75,2328060199);
INSERT INTO "peerturn_sources" VALUES(6,'executor-error',53986717911430,1,1800000068.0,'The source for executor-error',NULL,0,NULL,83,1867166941);
INSERT INTO "peerturn_sources" VALUES(7,'invalid-answer',53986717911430,1,1800000074.0,'The source for invalid-answer',NULL,0,NULL,91,1704170572);
INSERT INTO "peerturn_sources" VALUES(8,'stopped',53986717911430,1,1800000081.0,'The source for stopped',NULL,0,NULL,100,1134502934);
INSERT INTO "peerturn_sources" VALUES(9,'revoked',53986717911430,1,1800000086.0,'The source for revoked',NULL,0,NULL,107,4077112864);
INSERT INTO "peerturn_sources" VALUES(10,'changed',53986717911430,1,1800000094.0,'The source for changed',NULL,0,NULL,119,2137526567);
INSERT INTO "peerturn_sources" VALUES(11,'ended',64895050828360,0,1800000101.0,'The source for ended',NULL,0,NULL,130,4002905600);
INSERT INTO "peerturn_sources" VALUES(12,'misrouted',53986717911430,1,1800000107.0,'The source for misrouted',NULL,0,NULL,135,4140125720);
INSERT INTO "peerturn_sources" VALUES(13,'holder-lost',53986717911430,1,1800000112.0,'The source for holder-lost',NULL,0,NULL,142,3825289057);
INSERT INTO "peerturn_sources" VALUES(14,'unwritten',53986717911430,1,1800000122.0,'The source for unwritten',NULL,0,NULL,150,4175119018);
INSERT INTO "peerturn_sources" VALUES(15,'queue',53986717911430,1,1800000130.0,'The source for queue',NULL,0,NULL,160,2024546461);
INSERT INTO "peerturn_sources" VALUES(16,'running',53986717911430,1,1800000136.0,'The source for running',NULL,0,NULL,168,3209860159);
INSERT INTO "peerturn_sources" VALUES(17,'saved',53986717911430,1,1800000141.0,'The source for saved',NULL,0,NULL,175,32481731);
INSERT INTO "peerturn_sources" VALUES(18,'interrupting',53986717911430,1,1800000147.0,'The source for interrupting',NULL,0,NULL,183,2984398920);
INSERT INTO "peerturn_sources" VALUES(19,'disconnected',53986717911430,1,1800000153.0,'The source for disconnected',NULL,0,NULL,192,942766310);
INSERT INTO "peerturn_sources" VALUES(20,'hosted',53986717911430,1,1800000163.0,'The source for hosted',NULL,0,NULL,198,1538256414);
INSERT INTO "peerturn_sources" VALUES(21,'wrapped',53986717911430,1,1800000170.0,'The source for wrapped',NULL,0,NULL,204,2283997120);
INSERT INTO "peerturn_sources" VALUES(22,'paused',53986717911430,1,1800000177.0,'The source for paused',NULL,0,NULL,214,3233251536);
INSERT INTO "peerturn_sources" VALUES(23,'deadline',53986717911430,1,1800000183.0,'The source for deadline',NULL,0,NULL,222,1308780026);
INSERT INTO "peerturn_sources" VALUES(24,'expired',53986717911430,1,1800000187.0,'The source for expired',NULL,0,NULL,228,73787062);
INSERT INTO "peerturn_sources" VALUES(25,'timed_out',53986717911430,1,1800000192.0,'The source for timed_out',NULL,0,NULL,235,3460117841);
INSERT INTO "peerturn_sources" VALUES(26,'shutdown',53986717911430,1,1800000199.0,'The source for shutdown',NULL,0,NULL,244,2806463258);
INSERT INTO "peerturn_sources" VALUES(27,'dismissed',53986717911430,1,1800000206.0,'The source for dismissed',NULL,0,NULL,253,800741677);
INSERT INTO "peerturn_sources" VALUES(28,'given-up',53986717911430,1,1800000214.0,'The source for given-up',NULL,0,NULL,262,3997626604);
INSERT INTO "peerturn_sources" VALUES(29,'unverified',53986717911430,1,1800000222.0,'The source for unverified',NULL,0,NULL,273,4151525536);
INSERT INTO "peerturn_sources" VALUES(30,'budget',53986717911430,1,1800000229.0,'The source for budget',NULL,0,NULL,284,745819479);
INSERT INTO "peerturn_sources" VALUES(31,'occupied',53986717911430,1,1800000237.0,'The source for occupied',NULL,0,NULL,294,3835910230);
INSERT INTO "peerturn_sources" VALUES(32,'waiting',53986717911430,1,1800000241.0,'Wants a grant','owner',1,'Budget',295,541280988);
INSERT INTO "peerturn_sources" VALUES(33,'erased',53986717911430,1,1800000244.0,'The source for erased',NULL,0,NULL,298,983398721);
CREATE TABLE peerturn_spending (
    grant_id INTEGER NOT NULL REFERENCES peerturn_grants,
    at       REAL NOT NULL,
    entry    INTEGER NOT NULL,
    PRIMARY KEY (grant_id, at, entry)
) WITHOUT ROWID;
INSERT INTO "peerturn_spending" VALUES(283,1800000233.0,285);
CREATE TABLE peerturn_tombstones (key TEXT PRIMARY KEY, erased INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;
INSERT INTO "peerturn_tombstones" VALUES('human-pruned',0);
INSERT INTO "peerturn_tombstones" VALUES('peer-6bd050f3181e6fc076b03412fd146be96c89242e85a78448f9cd8134ce16dc92',1);
INSERT INTO "peerturn_tombstones" VALUES('peer-a61db368be77f7cbb8aad8f67ec79325bdf32ae20d620a1c99c3bbb160222909',0);
CREATE INDEX peerturn_servers_by_session ON peerturn_servers (session_id);
CREATE INDEX peerturn_reservations ON peerturn_servers (session_id) WHERE exclusive;
CREATE TRIGGER peerturn_fence_journal BEFORE INSERT ON peerturn_journal
WHEN new.format IS NULL BEGIN
    SELECT raise(ABORT, 'a newer peerturn has upgraded this store, so upgrade this program too');
END;
CREATE UNIQUE INDEX peerturn_lanes
    ON peerturn_entries (lane, session_id, iif(lane = 'held', 0, position))
    WHERE lane IS NOT NULL;
CREATE INDEX peerturn_agendas ON peerturn_entries (requester, result_seq) WHERE outstanding;
CREATE INDEX peerturn_histories ON peerturn_entries (session_id, revision > 0, position);
CREATE INDEX peerturn_broken_routes ON peerturn_entries (requester) WHERE NOT route_intact;
CREATE TRIGGER peerturn_agenda_gains AFTER INSERT ON peerturn_entries WHEN new.outstanding BEGIN
    UPDATE peerturn_requesters SET outstanding = outstanding + 1 WHERE id = new.requester;
END;
CREATE TRIGGER peerturn_agenda_changes AFTER UPDATE OF outstanding ON peerturn_entries BEGIN
    UPDATE peerturn_requesters SET outstanding = outstanding + new.outstanding - old.outstanding
    WHERE id = new.requester;
END;
CREATE TRIGGER peerturn_agenda_loses AFTER DELETE ON peerturn_entries WHEN old.outstanding BEGIN
    UPDATE peerturn_requesters SET outstanding = outstanding - 1 WHERE id = old.requester;
END;
CREATE INDEX peerturn_deadlines ON peerturn_entries (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX peerturn_askers ON peerturn_entries (asked_in) WHERE asked_in IS NOT NULL;
CREATE INDEX peerturn_lost_turns ON peerturn_entries (session_id) WHERE left_running;
CREATE TRIGGER peerturn_fence_entries BEFORE UPDATE OF recoverable ON peerturn_entries BEGIN
    SELECT raise(ABORT, 'a newer peerturn has upgraded this store, so upgrade this program too');
END;
CREATE INDEX peerturn_grants_by_address ON peerturn_grants (address, state);
CREATE INDEX peerturn_open_sources ON peerturn_sources (requester) WHERE open;
CREATE INDEX peerturn_sources_by_operator ON peerturn_sources (operator) WHERE open;
CREATE INDEX peerturn_sources_in_order ON peerturn_sources (id) WHERE open;
CREATE INDEX peerturn_waiting_sources ON peerturn_sources (id) WHERE waiting;
CREATE TRIGGER peerturn_fence_sources BEFORE UPDATE OF open ON peerturn_sources
WHEN new.last_event = old.last_event BEGIN
    SELECT raise(ABORT, 'a newer peerturn has upgraded this store, so upgrade this program too');
END;
CREATE UNIQUE INDEX peerturn_one_live_lifetime ON peerturn_lifetimes (goal_id) WHERE live;
CREATE INDEX peerturn_addresses_by_thread ON peerturn_addresses (native_thread, executor);
CREATE INDEX peerturn_conversations_by_thread
    ON peerturn_conversations (executor, native_thread) WHERE connected;
CREATE INDEX peerturn_connected ON peerturn_conversations (session_id) WHERE connected;
CREATE TRIGGER peerturn_fence_conversations BEFORE INSERT ON peerturn_conversations
WHEN new.checksum IS NULL BEGIN
    SELECT raise(ABORT, 'a newer peerturn has upgraded this store, so upgrade this program too');
END;
CREATE UNIQUE INDEX "idx_peerturn_migrations_migration_set_name"
    ON "peerturn_migrations" ("migration_set", "name");
COMMIT;
