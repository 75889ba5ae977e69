BEGIN TRANSACTION;
CREATE TABLE peerturn_addresses (
    id              INTEGER PRIMARY KEY,
    binding_id      TEXT NOT NULL,
    session_id      TEXT NOT NULL,
    identity_sha256 TEXT NOT NULL,
    UNIQUE (session_id, identity_sha256)
);
INSERT INTO "peerturn_addresses" VALUES(1,'a8c74107e66cb0e4b2b3f4d5','pruned','c0246983870c0f7f120fcf55a5cf46c2db37d55b954512d2228fcb4ed19410ac');
INSERT INTO "peerturn_addresses" VALUES(2,'760e819b85c924c3597164c4','corrected','14cc2ee5b41db6ea46c0470c30db45ace762bf5b446f32c5d6dced17d4ec1853');
INSERT INTO "peerturn_addresses" VALUES(3,'a6058a00581a22b22de50472','recovered','90bf586b3f11582fafb2cd03602a215937a730b9b6ad3bf0cbd5ed9f4095906e');
INSERT INTO "peerturn_addresses" VALUES(4,'433d2e44fed8b6b8357e44cd','human','57355662b45caeb33d7b0fea1f54b46fd6fe5e98d00cbbb057c49e58f1ecdae5');
INSERT INTO "peerturn_addresses" VALUES(5,'3129903ac1d45597a242fdf1','cancelled','d6756b0d6dc02ae8b0753c733ac2efde9aad32a219b0368b1522e9af07cdb001');
INSERT INTO "peerturn_addresses" VALUES(6,'1f8f2b1a39f3c3e693114351','executor-error','5facb63632abb02c32800403ccd7117e5c77e7c914c96b5ea62d53d5a3b0492d');
INSERT INTO "peerturn_addresses" VALUES(7,'dcbed407e3e6b605b99e8306','invalid-answer','7d8f7b3e65b941cd9b422f46d462b8e6f05b7c13275a19153892524f67146259');
INSERT INTO "peerturn_addresses" VALUES(8,'dda748a61e029a8a3f415b02','stopped','6384ff85c7f386bb181644cd1cefa11c084def4652a67011626def42423fd509');
INSERT INTO "peerturn_addresses" VALUES(9,'4a146cf0d98a98e1cf999661','revoked','0330ca7040c68193b54f5c5e9c545079574195a4c8d4b30a7e2c648551d8530c');
INSERT INTO "peerturn_addresses" VALUES(10,'f967bdafdf0e7337420c13f8','changed','6a14f5ba06c7f5a840dbb25ad00b8b826a9b3fe883c074c56e33eba9f7471b59');
INSERT INTO "peerturn_addresses" VALUES(11,'f967bdafdf0e7337420c13f8','changed','5c5afdcba71602ee3da251e531366b84988304f39fc9dadf50aeccef49fde835');
INSERT INTO "peerturn_addresses" VALUES(12,'87376f07bcb81287fdc8c038','ended','df56906027dca48796b2e73f21089cd3af1b0d4b6f7f7b7c1bc8d8278ecafc4f');
INSERT INTO "peerturn_addresses" VALUES(13,'8fe881c3a0661970ef3f6df0','misrouted','89ef1e211a3ab631cd9feb2e574efc615e9debbc943d60c9151662b628c3374a');
INSERT INTO "peerturn_addresses" VALUES(14,'148ded7e8a34888d396cab3b','holder-lost','be55b1db5b9bbb4669232b7545aa89d5cf4a736219501152658382bf7ba14ce0');
INSERT INTO "peerturn_addresses" VALUES(15,'3df245ada90802389a78cdc2','unwritten','25e26664183a7045878127058c88b98631201097aefae722b3f63e10c142988b');
INSERT INTO "peerturn_addresses" VALUES(16,'53676da43f9e9919878d972f','queue','75f0dcb06f951e656e773d79ecbbc7eb1ddef099a87f7a0bbd25f414c87ba62a');
INSERT INTO "peerturn_addresses" VALUES(17,'9a451da1305317feed6740b9','running','6c8c3b0777acbba7803c67c8f74a998fd00c87151e2cb80215b0357491204778');
INSERT INTO "peerturn_addresses" VALUES(18,'bd7425dcb03de04bf0a4f21e','saved','d870a7438befb790592954377d96e86ac4585501367bf7fef77de3cf7fc9f3e1');
INSERT INTO "peerturn_addresses" VALUES(19,'0adc3ebef6822b55d46d44e5','interrupting','7d00e5b363b2d50b5b6e7879c8635c74e2dac063f443c5914d0c5f986fcc672b');
INSERT INTO "peerturn_addresses" VALUES(20,'a833b3b84e0f27f9f7a910b6','disconnected','752a17a447fd33f285b70323cc73e5c0760735ca6ebc4ba47e466ac5a08ddf5c');
INSERT INTO "peerturn_addresses" VALUES(21,'b6683480fc91baefae179bf7','group','3afff5c29106732826957d6947c15a93a9eef607e101e0cb73aa995b9467f14a');
INSERT INTO "peerturn_addresses" VALUES(22,'59340f6cf6c1f9810d387dd4','has-goal','8e6f99d8381cd52e2e9cac32f0318421ded083daa4e7d22f762d45eaeb96e60d');
INSERT INTO "peerturn_addresses" VALUES(23,'5ce301e94a2599abf5fd9930','unlisted','e4cce352fc400320c74774e43776fd11370dc026daef6c5474232fa37165b163');
INSERT INTO "peerturn_addresses" VALUES(24,'1d8fa94d13abbe48a1ae6b96','twin-1','16c8f826a052f954cd330461e2ce53e821981f9db015e65e28a68092a9e023ed');
INSERT INTO "peerturn_addresses" VALUES(25,'681c34f9c424eae11631d67f','twin-2','16c8f826a052f954cd330461e2ce53e821981f9db015e65e28a68092a9e023ed');
CREATE TABLE peerturn_cancellations (
    entry        INTEGER PRIMARY KEY REFERENCES peerturn_entries,
    operation_id TEXT NOT NULL,
    reason       TEXT NOT NULL,
    requested_at REAL NOT NULL
);
INSERT INTO "peerturn_cancellations" VALUES(64,'cancel:1','No longer needed',1800000061.0);
INSERT INTO "peerturn_cancellations" VALUES(142,'cancel:1','No longer needed',1800000146.0);
CREATE TABLE peerturn_conversations (
    session_id    TEXT PRIMARY KEY,
    address       INTEGER NOT NULL REFERENCES peerturn_addresses,
    connected     INTEGER NOT NULL,
    unavailable   TEXT,  -- why it cannot receive
    title         TEXT NOT NULL,
    executor      TEXT NOT NULL,
    native_thread TEXT NOT NULL,
    identity      TEXT NOT NULL  -- JSON
) WITHOUT ROWID;
INSERT INTO "peerturn_conversations" VALUES('cancelled',5,1,NULL,'Cancelled','codex','cancelled','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"cancelled","group":false}');
INSERT INTO "peerturn_conversations" VALUES('changed',11,1,NULL,'Changed','codex','changed','{"provider":"test","operator":"someone-else","audience":"private","project":"project","executor":"codex","native_thread":"changed","group":false}');
INSERT INTO "peerturn_conversations" VALUES('corrected',2,1,NULL,'Corrected','codex','corrected','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"corrected","group":false}');
INSERT INTO "peerturn_conversations" VALUES('disconnected',20,0,'disconnected','Disconnected','codex','disconnected','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"disconnected","group":false}');
INSERT INTO "peerturn_conversations" VALUES('ended',12,1,NULL,'Ended','codex','ended','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"ended","group":false}');
INSERT INTO "peerturn_conversations" VALUES('executor-error',6,1,NULL,'Executor-Error','codex','executor-error','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"executor-error","group":false}');
INSERT INTO "peerturn_conversations" VALUES('group',21,1,'group_conversation','','codex','group','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"group","group":true}');
INSERT INTO "peerturn_conversations" VALUES('has-goal',22,1,'has_goal','','codex','has-goal','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"has-goal","group":false,"goal_id":"its-own"}');
INSERT INTO "peerturn_conversations" VALUES('holder-lost',14,1,NULL,'Holder-Lost','codex','holder-lost','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"holder-lost","group":false}');
INSERT INTO "peerturn_conversations" VALUES('human',4,1,NULL,'Human','codex','human','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"human","group":false}');
INSERT INTO "peerturn_conversations" VALUES('interrupting',19,1,NULL,'Interrupting','codex','interrupting','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"interrupting","group":false}');
INSERT INTO "peerturn_conversations" VALUES('invalid-answer',7,1,NULL,'Invalid-Answer','codex','invalid-answer','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"invalid-answer","group":false}');
INSERT INTO "peerturn_conversations" VALUES('misrouted',13,1,NULL,'Misrouted','codex','misrouted','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"misrouted","group":false}');
INSERT INTO "peerturn_conversations" VALUES('pruned',1,1,NULL,'Pruned','codex','pruned','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"pruned","group":false}');
INSERT INTO "peerturn_conversations" VALUES('queue',16,1,NULL,'Queue','codex','queue','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"queue","group":false}');
INSERT INTO "peerturn_conversations" VALUES('recovered',3,1,NULL,'Recovered','codex','recovered','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"recovered","group":false}');
INSERT INTO "peerturn_conversations" VALUES('revoked',9,1,NULL,'Revoked','codex','revoked','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"revoked","group":false}');
INSERT INTO "peerturn_conversations" VALUES('running',17,1,NULL,'Running','codex','running','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"running","group":false}');
INSERT INTO "peerturn_conversations" VALUES('saved',18,1,NULL,'Saved','codex','saved','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"saved","group":false}');
INSERT INTO "peerturn_conversations" VALUES('stopped',8,1,NULL,'Stopped','codex','stopped','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"stopped","group":false}');
INSERT INTO "peerturn_conversations" VALUES('twin-1',24,1,'twin','','codex','shared','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"shared","group":false}');
INSERT INTO "peerturn_conversations" VALUES('twin-2',25,1,'twin','','codex','shared','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"shared","group":false}');
INSERT INTO "peerturn_conversations" VALUES('unlisted',23,1,'unlisted_executor','','unlisted','unlisted','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"unlisted","native_thread":"unlisted","group":false}');
INSERT INTO "peerturn_conversations" VALUES('unwritten',15,1,NULL,'Unwritten','codex','unwritten','{"provider":"test","operator":"owner","audience":"private","project":"project","executor":"codex","native_thread":"unwritten","group":false}');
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
    route_intact    INTEGER AS (route IS requester || '/' || source || '/' || address),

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
INSERT INTO "peerturn_entries" VALUES(15,'peer-33264ad096143805a00b628272032da43814445bb057c40f24f56c3592ab47a5','corrected',1,0,34330076720781,2,2,'34330076720781/2/2','superseded','published','consumed',NULL,0,17,21,24,0,0,1800000020.0,1800000021.0,1800000023.0,1800000023.0,NULL,NULL,NULL);
INSERT INTO "peerturn_entries" VALUES(25,'peer-33264ad096143805a00b628272032da43814445bb057c40f24f56c3592ab47a5-r2','corrected',2,1,34330076720781,2,2,'34330076720781/2/2','superseded','superseded',NULL,NULL,0,27,0,29,0,0,1800000026.0,NULL,1800000027.0,NULL,NULL,NULL,NULL);
INSERT INTO "peerturn_entries" VALUES(30,'peer-33264ad096143805a00b628272032da43814445bb057c40f24f56c3592ab47a5-r3','corrected',3,1,34330076720781,2,2,'34330076720781/2/2','superseded','published','read','returned',1,32,36,38,0,0,1800000027.0,1800000028.0,1800000030.0,1800000030.0,NULL,NULL,NULL);
INSERT INTO "peerturn_entries" VALUES(39,'peer-33264ad096143805a00b628272032da43814445bb057c40f24f56c3592ab47a5-r4','corrected',4,2,34330076720781,2,2,'34330076720781/2/2','admitted','published','published','returned',1,41,45,45,0,0,1800000032.0,1800000033.0,1800000035.0,1800000035.0,NULL,NULL,NULL);
INSERT INTO "peerturn_entries" VALUES(47,'peer-cc02439f46c9110dfa1e892e6d2ace2c4c2b05690af288b68007c0e53a61ff67','recovered',1,0,34330076720781,3,3,'34330076720781/3/3','admitted','failed','published','returned',1,49,53,53,1,0,1800000039.0,1800000040.0,1800000042.0,1800000044.0,NULL,'executor_error','The line dropped');
INSERT INTO "peerturn_entries" VALUES(55,'human-completed','human',0,0,0,0,0,'0/0/0',NULL,'completed',NULL,NULL,0,55,0,57,0,0,1800000049.0,1800000050.0,1800000051.0,NULL,NULL,NULL,NULL);
INSERT INTO "peerturn_entries" VALUES(58,'human-cut','human',0,0,0,0,0,'0/0/0',NULL,'completed',NULL,NULL,0,58,0,60,0,0,1800000052.0,1800000053.0,1800000054.0,NULL,NULL,NULL,'The output was 500 bytes, over output_bytes; 400 are kept.');
INSERT INTO "peerturn_entries" VALUES(61,'human-cancelled','human',0,0,0,0,0,'0/0/0',NULL,'cancelled',NULL,NULL,0,61,0,62,0,0,1800000055.0,NULL,1800000056.0,NULL,NULL,NULL,'The owner stopped it.');
INSERT INTO "peerturn_entries" VALUES(64,'peer-437a8950d01622253f26150a540da403559116d5c4de5e062b0af386bcf814dc','cancelled',1,0,34330076720781,5,5,'34330076720781/5/5','cancelled','cancelled',NULL,'dropped',0,66,0,68,0,0,1800000060.0,NULL,1800000061.0,NULL,NULL,NULL,NULL);
INSERT INTO "peerturn_entries" VALUES(70,'peer-840a55cd49e759c1e3ef358e6cc086e8b8b728560850edb9e4fe638001fcfc05','executor-error',1,0,34330076720781,6,6,'34330076720781/6/6','admitted','failed',NULL,'failed',1,72,0,74,0,0,1800000065.0,1800000066.0,1800000067.0,NULL,NULL,'executor_error','The model is down');
INSERT INTO "peerturn_entries" VALUES(76,'peer-48074a7d634b82593f4b14ba81f606c7c885c38566615ffcbfce02e46f504844','invalid-answer',1,0,34330076720781,7,7,'34330076720781/7/7','admitted','failed',NULL,'failed',1,78,0,81,0,0,1800000071.0,1800000072.0,1800000074.0,NULL,NULL,'invalid_answer','answer is not valid JSON at line 1, column 1: Expecting value.');
INSERT INTO "peerturn_entries" VALUES(83,'peer-cdc5055900be2da511a2250eeb291ec9076a970146856951aee1ad15284b8ab1','stopped',1,0,34330076720781,8,8,'34330076720781/8/8','admitted','failed',NULL,'failed',1,85,0,86,0,0,1800000078.0,NULL,1800000079.0,NULL,NULL,'stopped','The owner stopped it.');
INSERT INTO "peerturn_entries" VALUES(88,'peer-9bd44963ddf4f62ee2fe80f8b453f5fad46f4c3aec53545899adc9519bf1f025','revoked',1,0,34330076720781,9,9,'34330076720781/9/9','admitted','failed',NULL,'owed',1,90,0,94,1,0,1800000083.0,1800000084.0,1800000087.0,NULL,NULL,'grant_revoked','This source has no grant for this recipient. Ask the conversation''s owner to allow it.');
INSERT INTO "peerturn_entries" VALUES(96,'peer-471f1d34e37069ca0e4e9749802facf29111df1d6ac9c4a884d63c5417b098bc','changed',1,0,34330076720781,10,10,'34330076720781/10/10','admitted','failed',NULL,'failed',1,98,0,99,0,0,1800000091.0,NULL,1800000093.0,NULL,NULL,'recipient_unavailable','No conversation has the identity that this recipient names. Restore its original connection, or discover recipients again.');
INSERT INTO "peerturn_entries" VALUES(101,'peer-8c2bb8acc10f87060813eab6ba75458a7764dcf7b70e239238079ef23d99da35','ended',1,0,51077564060918,11,12,'51077564060918/11/12','admitted','failed',NULL,'dropped',0,103,0,105,0,1,1800000098.0,NULL,1800000100.0,NULL,NULL,'source_unavailable','The source is not an open source of this requester, or its Goal lifetime has ended. Check parent_request_id, or open a new source.');
INSERT INTO "peerturn_entries" VALUES(107,'peer-1c6fc2873f5c86ceb35aa98cb8ac8d88191fd1072f273d53ad78de1595b07f6b','misrouted',1,0,34330076720781,12,13,'34330076720781/12/13','admitted','failed',NULL,'failed',1,109,0,110,0,0,1800000104.0,NULL,1800000106.0,NULL,NULL,'route_mismatch','The request''s saved return route is missing or disagrees with it. Run `peerturn verify`, and restore the route or send a new request.');
INSERT INTO "peerturn_entries" VALUES(112,'peer-31b173c1faa1a366ccb90d5d33fbbcfc23170caad56183b1de4fa1e7e9a709d5','holder-lost',1,0,34330076720781,13,14,'34330076720781/13/14','admitted','failed',NULL,'failed',1,114,0,116,0,0,1800000111.0,1800000112.0,1800000115.0,NULL,NULL,'holder_lost','The process that ran it ended before it saved any output.');
INSERT INTO "peerturn_entries" VALUES(118,'peer-9dc540c470b86325c676889ae181f4e0448a2646ada7a8cb52d86bef78acec56','unwritten',1,0,34330076720781,14,15,'34330076720781/14/15','admitted','failed',NULL,'owed',1,120,0,123,1,0,1800000119.0,1800000120.0,1800000123.0,NULL,NULL,'result_write_failed','ZeroDivisionError: division by zero');
INSERT INTO "peerturn_entries" VALUES(125,'peer-87876e198e4a15751e2418f8631b1424f300b4d4eb1104c5979ae2f10009d2b4','queue',1,0,34330076720781,15,16,'34330076720781/15/16','admitted','queued',NULL,'queued',1,127,0,127,0,0,1800000127.0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "peerturn_entries" VALUES(128,'human-queued','queue',0,0,0,0,0,'0/0/0',NULL,'queued',NULL,'queued',0,128,0,128,0,0,1800000128.0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "peerturn_entries" VALUES(129,'peer-9dfc459182f2e74e0672d001f6b488e301019c960866cb6be8b9ead15bf7b5f4','queue',1,0,34330076720781,15,16,'34330076720781/15/16','pending',NULL,NULL,'pending',1,129,0,129,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "peerturn_entries" VALUES(131,'peer-29f4a87b11eaef4ea684045b3032a51c237f14932adc56dc1f7e58a0157add3a','running',1,0,34330076720781,16,17,'34330076720781/16/17','admitted','running',NULL,'held',1,133,0,134,0,0,1800000133.0,1800000134.0,NULL,NULL,'8d82ca6386d2c96e',NULL,NULL);
INSERT INTO "peerturn_entries" VALUES(136,'peer-2f8a472404ef3460f613bee979705e192777bcc70f4620b31bd54e77f24aee05','saved',1,0,34330076720781,17,18,'34330076720781/17/18','admitted','saved-output',NULL,'held',1,138,0,140,0,0,1800000138.0,1800000139.0,NULL,NULL,'8d82ca6386d2c96e',NULL,NULL);
INSERT INTO "peerturn_entries" VALUES(142,'peer-b8b8b41a9dee926dd5f35696fe1c98393192f8dea3403d88428655c5ca0a7d1e','interrupting',1,0,34330076720781,18,19,'34330076720781/18/19','cancelled','interrupting',NULL,'held',0,144,0,147,0,0,1800000144.0,1800000145.0,NULL,NULL,'8d82ca6386d2c96e',NULL,NULL);
INSERT INTO "peerturn_entries" VALUES(149,'peer-7ae05dad6639b250a9dc4e5e14450df03a88df4151f501ec8db0b808f73eb3f8','disconnected',1,0,34330076720781,19,20,'34330076720781/19/20','admitted','queued',NULL,'queued',1,151,0,151,0,0,1800000150.0,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE peerturn_grants (
    id         INTEGER PRIMARY KEY,  -- the seq of its first event
    source     INTEGER NOT NULL REFERENCES peerturn_sources,
    address    INTEGER NOT NULL REFERENCES peerturn_addresses,
    state      TEXT NOT NULL,
    last_event INTEGER NOT NULL,
    UNIQUE (source, address)
);
INSERT INTO "peerturn_grants" VALUES(1,1,1,'allowed',1);
INSERT INTO "peerturn_grants" VALUES(14,2,2,'allowed',14);
INSERT INTO "peerturn_grants" VALUES(46,3,3,'allowed',46);
INSERT INTO "peerturn_grants" VALUES(54,4,4,'allowed',54);
INSERT INTO "peerturn_grants" VALUES(63,5,5,'allowed',63);
INSERT INTO "peerturn_grants" VALUES(69,6,6,'allowed',69);
INSERT INTO "peerturn_grants" VALUES(75,7,7,'allowed',75);
INSERT INTO "peerturn_grants" VALUES(82,8,8,'allowed',82);
INSERT INTO "peerturn_grants" VALUES(87,9,9,'revoked',93);
INSERT INTO "peerturn_grants" VALUES(95,10,10,'allowed',95);
INSERT INTO "peerturn_grants" VALUES(100,11,12,'lapsed',104);
INSERT INTO "peerturn_grants" VALUES(106,12,13,'allowed',106);
INSERT INTO "peerturn_grants" VALUES(111,13,14,'allowed',111);
INSERT INTO "peerturn_grants" VALUES(117,14,15,'allowed',117);
INSERT INTO "peerturn_grants" VALUES(124,15,16,'allowed',124);
INSERT INTO "peerturn_grants" VALUES(130,16,17,'allowed',130);
INSERT INTO "peerturn_grants" VALUES(135,17,18,'allowed',135);
INSERT INTO "peerturn_grants" VALUES(141,18,19,'allowed',141);
INSERT INTO "peerturn_grants" VALUES(148,19,20,'allowed',148);
CREATE TABLE peerturn_inputs (
    entry        INTEGER PRIMARY KEY REFERENCES peerturn_entries,
    created_at   REAL NOT NULL,
    digest       TEXT NOT NULL,
    message      TEXT NOT NULL,  -- a person's text, or the brief's purpose
    operation_id TEXT,
    reason       TEXT,
    brief        TEXT  -- canonical JSON
);
INSERT INTO "peerturn_inputs" VALUES(15,1800000020.0,'23b3a2e0caec56347f53920724ec22d29ef46fc2e38b2443a0e0c359e63da491','About corrected','corrected','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About corrected","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(25,1800000026.0,'0145b8084d1c6039c99b4d95e20d951ad5cdf9d6615ee58377190b9c5446b553','Never run','revise-1','The scope changed','{"schema_version":"collaboration_brief_v0","purpose":"Never run","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(30,1800000027.0,'d4dd9bc72dafddc8c33c0ac69193dc2ec93aa186b4d8c3358ec5fd658c86aa3b','检查发票 🧾','revise-2','The scope changed','{"schema_version":"collaboration_brief_v0","purpose":"检查发票 🧾","context":"The policy changed last week.","constraints":["Read only"],"inputs":[{"ref":"notes/发票.md","description":"The owner''s notes","sha256":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","delegation":{"operation_id":"earlier","ref":"out.md","relation":"uses"}}],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(39,1800000032.0,'284a5e0c539df85d73ef510bcc6e8beac4fcc66e59fa65acc3ad2b17aa1b9aa0','The last word','revise-3','The scope changed','{"schema_version":"collaboration_brief_v0","purpose":"The last word","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(47,1800000039.0,'a5661ca2a18be9190542eca3bedaa7f7dfe9797b7b8357ffffd10f63cb933970','About recovered','recovered','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About recovered","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(55,1800000049.0,'','Hello',NULL,NULL,NULL);
INSERT INTO "peerturn_inputs" VALUES(58,1800000052.0,'','Say more',NULL,NULL,NULL);
INSERT INTO "peerturn_inputs" VALUES(61,1800000055.0,'','Never mind',NULL,NULL,NULL);
INSERT INTO "peerturn_inputs" VALUES(64,1800000060.0,'feb249f2ab330a1b73380bc32d85739237fbcbf85f7c1a11bd2a4714625592d9','About cancelled','cancelled','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About cancelled","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(70,1800000065.0,'7b081cb7844489507e06f26e07e317dfdb436cae351a0704c83c33bb964c8684','About executor-error','executor-error','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About executor-error","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(76,1800000071.0,'099c1e126c137949c1f9f0ccfcf28445e65c3b47279c710ea607f7fd1a8473b1','About invalid-answer','invalid-answer','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About invalid-answer","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(83,1800000078.0,'e6bdcfb5dfd695fc42b5a8b2faaebdc00644c019b557b73f9b6f42903832e9cc','About stopped','stopped','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About stopped","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(88,1800000083.0,'179077bff866e3f04816dee552f77b1d4093459bf0ff9d78d37e8b69fb56010a','About revoked','revoked','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About revoked","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(96,1800000091.0,'a91aa62072c2ffefc71d4f257208c0c07172a98aae6d50a71b034fd02e9d1ee6','About changed','changed','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About changed","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(101,1800000098.0,'924e868af35d25a3ac6211fe339b508e6385e0fc9285c2d8f941db69a4d5677d','About ended','ended','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About ended","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(107,1800000104.0,'9dfd0ed43522a4d0f6a980064e07b31e8cd3c0f6d39401baf8afab790e466c85','About misrouted','misrouted','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About misrouted","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(112,1800000111.0,'3e33b640876a3e5e4737740e24160543507de51af3dee558264365ece098081a','About holder-lost','holder-lost','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About holder-lost","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(118,1800000119.0,'fcc588134eb229b870d4a8a56f68ec280dcf2b47d14e9b3067ea2317b0b1a7e5','About unwritten','unwritten','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About unwritten","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(125,1800000127.0,'3287ad9e09c9e154c8e5fe80a9b7e7727b5cdadaef2587cd26062df8b7bfc71e','About queue','queue','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About queue","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(128,1800000128.0,'','Behind the request',NULL,NULL,NULL);
INSERT INTO "peerturn_inputs" VALUES(129,1800000129.0,'84efc0197ffc788dee3e7008240b3df40b6d95465e467f28fec2f08b186d9ac5','About queue-pending','queue-pending','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About queue-pending","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(131,1800000133.0,'84f0d8e1665ccd47cb6cef673ccf7e8cdde3cb531e196365fd258b8699b460bb','About running','running','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About running","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(136,1800000138.0,'9a1246d848da09551f3a91c40be46daea904a6202a2acb8d055dd5025727c2ee','About saved','saved','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About saved","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(142,1800000144.0,'d8e480174c549755008f8817909c6239b364b9f99d83d34473ae926a13856b24','About interrupting','interrupting','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About interrupting","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
INSERT INTO "peerturn_inputs" VALUES(149,1800000150.0,'57cb7f5e294c37023e9bfadc410eac9492b9c4f933a278c8443e84ec97f2c0dc','About disconnected','disconnected','Original request','{"schema_version":"collaboration_brief_v0","purpose":"About disconnected","context":"The policy changed last week.","constraints":[],"inputs":[],"acceptance":["Names each risk"],"return_requirement":"A decision, with evidence"}');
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
);
INSERT INTO "peerturn_journal" VALUES(1,1,0,1800000005.0,'grant','create','','allowed','');
INSERT INTO "peerturn_journal" VALUES(13,11,12,1800000014.0,'turn','complete','running','completed','');
INSERT INTO "peerturn_journal" VALUES(14,14,0,1800000019.0,'grant','create','','allowed','');
INSERT INTO "peerturn_journal" VALUES(15,15,0,1800000020.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(16,15,15,1800000020.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(17,15,16,1800000020.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(18,15,17,1800000021.0,'turn','start','queued','running','');
INSERT INTO "peerturn_journal" VALUES(19,15,18,1800000022.0,'turn','save_output','running','saved-output','');
INSERT INTO "peerturn_journal" VALUES(20,15,19,1800000023.0,'turn','publish','saved-output','published','');
INSERT INTO "peerturn_journal" VALUES(21,15,20,1800000023.0,'result','create','','published','');
INSERT INTO "peerturn_journal" VALUES(22,15,21,1800000024.0,'result','read','published','read','');
INSERT INTO "peerturn_journal" VALUES(23,15,22,1800000025.0,'result','consume','read','consumed','');
INSERT INTO "peerturn_journal" VALUES(24,15,23,1800000026.0,'revision','supersede','admitted','superseded','');
INSERT INTO "peerturn_journal" VALUES(25,25,0,1800000026.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(26,25,25,1800000026.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(27,25,26,1800000026.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(28,25,27,1800000027.0,'revision','supersede','admitted','superseded','');
INSERT INTO "peerturn_journal" VALUES(29,25,28,1800000027.0,'turn','supersede','queued','superseded','');
INSERT INTO "peerturn_journal" VALUES(30,30,0,1800000027.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(31,30,30,1800000027.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(32,30,31,1800000027.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(33,30,32,1800000028.0,'turn','start','queued','running','');
INSERT INTO "peerturn_journal" VALUES(34,30,33,1800000029.0,'turn','save_output','running','saved-output','');
INSERT INTO "peerturn_journal" VALUES(35,30,34,1800000030.0,'turn','publish','saved-output','published','');
INSERT INTO "peerturn_journal" VALUES(36,30,35,1800000030.0,'result','create','','published','');
INSERT INTO "peerturn_journal" VALUES(37,30,36,1800000031.0,'result','read','published','read','');
INSERT INTO "peerturn_journal" VALUES(38,30,37,1800000032.0,'revision','supersede','admitted','superseded','');
INSERT INTO "peerturn_journal" VALUES(39,39,0,1800000032.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(40,39,39,1800000032.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(41,39,40,1800000032.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(42,39,41,1800000033.0,'turn','start','queued','running','');
INSERT INTO "peerturn_journal" VALUES(43,39,42,1800000034.0,'turn','save_output','running','saved-output','');
INSERT INTO "peerturn_journal" VALUES(44,39,43,1800000035.0,'turn','publish','saved-output','published','');
INSERT INTO "peerturn_journal" VALUES(45,39,44,1800000035.0,'result','create','','published','');
INSERT INTO "peerturn_journal" VALUES(46,46,0,1800000038.0,'grant','create','','allowed','');
INSERT INTO "peerturn_journal" VALUES(47,47,0,1800000039.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(48,47,47,1800000039.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(49,47,48,1800000039.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(50,47,49,1800000040.0,'turn','start','queued','running','');
INSERT INTO "peerturn_journal" VALUES(51,47,50,1800000041.0,'turn','save_output','running','saved-output','');
INSERT INTO "peerturn_journal" VALUES(52,47,51,1800000042.0,'turn','fail','saved-output','failed','executor_error');
INSERT INTO "peerturn_journal" VALUES(53,47,52,1800000044.0,'result','create','','published','');
INSERT INTO "peerturn_journal" VALUES(54,54,0,1800000047.0,'grant','create','','allowed','');
INSERT INTO "peerturn_journal" VALUES(55,55,0,1800000049.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(56,55,55,1800000050.0,'turn','start','queued','running','');
INSERT INTO "peerturn_journal" VALUES(57,55,56,1800000051.0,'turn','complete','running','completed','');
INSERT INTO "peerturn_journal" VALUES(58,58,0,1800000052.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(59,58,58,1800000053.0,'turn','start','queued','running','');
INSERT INTO "peerturn_journal" VALUES(60,58,59,1800000054.0,'turn','complete','running','completed','');
INSERT INTO "peerturn_journal" VALUES(61,61,0,1800000055.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(62,61,61,1800000056.0,'turn','cancel','queued','cancelled','');
INSERT INTO "peerturn_journal" VALUES(63,63,0,1800000059.0,'grant','create','','allowed','');
INSERT INTO "peerturn_journal" VALUES(64,64,0,1800000060.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(65,64,64,1800000060.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(66,64,65,1800000060.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(67,64,66,1800000061.0,'revision','cancel','admitted','cancelled','');
INSERT INTO "peerturn_journal" VALUES(68,64,67,1800000061.0,'turn','cancel','queued','cancelled','');
INSERT INTO "peerturn_journal" VALUES(69,69,0,1800000064.0,'grant','create','','allowed','');
INSERT INTO "peerturn_journal" VALUES(70,70,0,1800000065.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(71,70,70,1800000065.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(72,70,71,1800000065.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(73,70,72,1800000066.0,'turn','start','queued','running','');
INSERT INTO "peerturn_journal" VALUES(74,70,73,1800000067.0,'turn','fail','running','failed','executor_error');
INSERT INTO "peerturn_journal" VALUES(75,75,0,1800000070.0,'grant','create','','allowed','');
INSERT INTO "peerturn_journal" VALUES(76,76,0,1800000071.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(77,76,76,1800000071.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(78,76,77,1800000071.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(79,76,78,1800000072.0,'turn','start','queued','running','');
INSERT INTO "peerturn_journal" VALUES(80,76,79,1800000073.0,'turn','save_output','running','saved-output','');
INSERT INTO "peerturn_journal" VALUES(81,76,80,1800000074.0,'turn','fail','saved-output','failed','invalid_answer');
INSERT INTO "peerturn_journal" VALUES(82,82,0,1800000077.0,'grant','create','','allowed','');
INSERT INTO "peerturn_journal" VALUES(83,83,0,1800000078.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(84,83,83,1800000078.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(85,83,84,1800000078.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(86,83,85,1800000079.0,'turn','fail','queued','failed','stopped');
INSERT INTO "peerturn_journal" VALUES(87,87,0,1800000082.0,'grant','create','','allowed','');
INSERT INTO "peerturn_journal" VALUES(88,88,0,1800000083.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(89,88,88,1800000083.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(90,88,89,1800000083.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(91,88,90,1800000084.0,'turn','start','queued','running','');
INSERT INTO "peerturn_journal" VALUES(92,88,91,1800000085.0,'turn','save_output','running','saved-output','');
INSERT INTO "peerturn_journal" VALUES(93,87,87,1800000086.0,'grant','revoke','allowed','revoked','');
INSERT INTO "peerturn_journal" VALUES(94,88,92,1800000087.0,'turn','fail','saved-output','failed','grant_revoked');
INSERT INTO "peerturn_journal" VALUES(95,95,0,1800000090.0,'grant','create','','allowed','');
INSERT INTO "peerturn_journal" VALUES(96,96,0,1800000091.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(97,96,96,1800000091.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(98,96,97,1800000091.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(99,96,98,1800000093.0,'turn','fail','queued','failed','recipient_unavailable');
INSERT INTO "peerturn_journal" VALUES(100,100,0,1800000097.0,'grant','create','','allowed','');
INSERT INTO "peerturn_journal" VALUES(101,101,0,1800000098.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(102,101,101,1800000098.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(103,101,102,1800000098.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(104,100,100,1800000099.0,'grant','lapse','allowed','lapsed','');
INSERT INTO "peerturn_journal" VALUES(105,101,103,1800000100.0,'turn','fail','queued','failed','source_unavailable');
INSERT INTO "peerturn_journal" VALUES(106,106,0,1800000103.0,'grant','create','','allowed','');
INSERT INTO "peerturn_journal" VALUES(107,107,0,1800000104.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(108,107,107,1800000104.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(109,107,108,1800000104.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(110,107,109,1800000106.0,'turn','fail','queued','failed','route_mismatch');
INSERT INTO "peerturn_journal" VALUES(111,111,0,1800000110.0,'grant','create','','allowed','');
INSERT INTO "peerturn_journal" VALUES(112,112,0,1800000111.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(113,112,112,1800000111.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(114,112,113,1800000111.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(115,112,114,1800000112.0,'turn','start','queued','running','');
INSERT INTO "peerturn_journal" VALUES(116,112,115,1800000115.0,'turn','fail','running','failed','holder_lost');
INSERT INTO "peerturn_journal" VALUES(117,117,0,1800000118.0,'grant','create','','allowed','');
INSERT INTO "peerturn_journal" VALUES(118,118,0,1800000119.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(119,118,118,1800000119.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(120,118,119,1800000119.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(121,118,120,1800000120.0,'turn','start','queued','running','');
INSERT INTO "peerturn_journal" VALUES(122,118,121,1800000121.0,'turn','save_output','running','saved-output','');
INSERT INTO "peerturn_journal" VALUES(123,118,122,1800000123.0,'turn','fail','saved-output','failed','result_write_failed');
INSERT INTO "peerturn_journal" VALUES(124,124,0,1800000126.0,'grant','create','','allowed','');
INSERT INTO "peerturn_journal" VALUES(125,125,0,1800000127.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(126,125,125,1800000127.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(127,125,126,1800000127.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(128,128,0,1800000128.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(129,129,0,1800000129.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(130,130,0,1800000132.0,'grant','create','','allowed','');
INSERT INTO "peerturn_journal" VALUES(131,131,0,1800000133.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(132,131,131,1800000133.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(133,131,132,1800000133.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(134,131,133,1800000134.0,'turn','start','queued','running','');
INSERT INTO "peerturn_journal" VALUES(135,135,0,1800000137.0,'grant','create','','allowed','');
INSERT INTO "peerturn_journal" VALUES(136,136,0,1800000138.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(137,136,136,1800000138.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(138,136,137,1800000138.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(139,136,138,1800000139.0,'turn','start','queued','running','');
INSERT INTO "peerturn_journal" VALUES(140,136,139,1800000140.0,'turn','save_output','running','saved-output','');
INSERT INTO "peerturn_journal" VALUES(141,141,0,1800000143.0,'grant','create','','allowed','');
INSERT INTO "peerturn_journal" VALUES(142,142,0,1800000144.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(143,142,142,1800000144.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(144,142,143,1800000144.0,'turn','create','','queued','');
INSERT INTO "peerturn_journal" VALUES(145,142,144,1800000145.0,'turn','start','queued','running','');
INSERT INTO "peerturn_journal" VALUES(146,142,145,1800000146.0,'revision','cancel','admitted','cancelled','');
INSERT INTO "peerturn_journal" VALUES(147,142,146,1800000146.0,'turn','interrupt','running','interrupting','');
INSERT INTO "peerturn_journal" VALUES(148,148,0,1800000149.0,'grant','create','','allowed','');
INSERT INTO "peerturn_journal" VALUES(149,149,0,1800000150.0,'revision','create','','pending','');
INSERT INTO "peerturn_journal" VALUES(150,149,149,1800000150.0,'revision','admit','pending','admitted','');
INSERT INTO "peerturn_journal" VALUES(151,149,150,1800000150.0,'turn','create','','queued','');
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
INSERT INTO "peerturn_migrations" VALUES(1,'peerturn','version_1','2027-01-02 09:01:10.826484+00:00');
CREATE TABLE peerturn_outputs (
    entry INTEGER PRIMARY KEY REFERENCES peerturn_entries,
    size  INTEGER NOT NULL,  -- in bytes, before any cut
    text  TEXT NOT NULL
);
INSERT INTO "peerturn_outputs" VALUES(15,185,'{"decision": "reject", "reason": "Checked.", "text": "The first conclusion", "request_revision": 1, "request_digest": "23b3a2e0caec56347f53920724ec22d29ef46fc2e38b2443a0e0c359e63da491"}');
INSERT INTO "peerturn_outputs" VALUES(30,201,'{"decision": "defer", "reason": "Checked.", "text": "It''s ''quoted'';\n-- \u7b2c\u4e8c\u884c", "request_revision": 3, "request_digest": "d4dd9bc72dafddc8c33c0ac69193dc2ec93aa186b4d8c3358ec5fd658c86aa3b"}');
INSERT INTO "peerturn_outputs" VALUES(39,187,'{"decision": "no_change", "reason": "Checked.", "text": "The last conclusion", "request_revision": 4, "request_digest": "284a5e0c539df85d73ef510bcc6e8beac4fcc66e59fa65acc3ad2b17aa1b9aa0"}');
INSERT INTO "peerturn_outputs" VALUES(47,182,'{"decision": "adopt", "reason": "Checked.", "text": "Saved in recovered", "request_revision": 1, "request_digest": "a5661ca2a18be9190542eca3bedaa7f7dfe9797b7b8357ffffd10f63cb933970"}');
INSERT INTO "peerturn_outputs" VALUES(55,12,'Hello to you');
INSERT INTO "peerturn_outputs" VALUES(58,500,'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx');
INSERT INTO "peerturn_outputs" VALUES(76,8,'Not JSON');
INSERT INTO "peerturn_outputs" VALUES(88,180,'{"decision": "adopt", "reason": "Checked.", "text": "Saved in revoked", "request_revision": 1, "request_digest": "179077bff866e3f04816dee552f77b1d4093459bf0ff9d78d37e8b69fb56010a"}');
INSERT INTO "peerturn_outputs" VALUES(118,182,'{"decision": "adopt", "reason": "Checked.", "text": "Saved in unwritten", "request_revision": 1, "request_digest": "fcc588134eb229b870d4a8a56f68ec280dcf2b47d14e9b3067ea2317b0b1a7e5"}');
INSERT INTO "peerturn_outputs" VALUES(136,178,'{"decision": "adopt", "reason": "Checked.", "text": "Saved in saved", "request_revision": 1, "request_digest": "9a1246d848da09551f3a91c40be46daea904a6202a2acb8d055dd5025727c2ee"}');
CREATE TABLE peerturn_reports (
    identity_sha256 TEXT PRIMARY KEY,
    report          TEXT NOT NULL  -- JSON
) WITHOUT ROWID;
INSERT INTO "peerturn_reports" VALUES('57355662b45caeb33d7b0fea1f54b46fd6fe5e98d00cbbb057c49e58f1ecdae5','{"account": "owner"}');
CREATE TABLE peerturn_requesters (
    id       INTEGER PRIMARY KEY,
    lifetime INTEGER NOT NULL REFERENCES peerturn_lifetimes,
    agent_id TEXT NOT NULL,
    UNIQUE (lifetime, agent_id)
);
INSERT INTO "peerturn_requesters" VALUES(34330076720781,1,'asker');
INSERT INTO "peerturn_requesters" VALUES(51077564060918,2,'asker');
CREATE TABLE peerturn_settings (
    only_row          INTEGER PRIMARY KEY CHECK (only_row = 1),
    runtime_id        TEXT NOT NULL,
    executors         TEXT NOT NULL,  -- a JSON list
    queued_peer_turns INTEGER NOT NULL,
    revisions         INTEGER NOT NULL,
    output_bytes      INTEGER NOT NULL,
    pruned_through    INTEGER NOT NULL  -- the journal is whole after this seq
);
INSERT INTO "peerturn_settings" VALUES(1,'7bd5d47e446fcec2a3d811736110e578','["codex", "other"]',1,5,400,13);
CREATE TABLE peerturn_sources (
    id                INTEGER PRIMARY KEY,
    parent_request_id TEXT NOT NULL UNIQUE,
    requester         INTEGER NOT NULL REFERENCES peerturn_requesters,
    open              INTEGER NOT NULL,
    opened_at         REAL NOT NULL,
    purpose           TEXT NOT NULL
);
INSERT INTO "peerturn_sources" VALUES(1,'pruned',34330076720781,1,1800000004.0,'The source for pruned');
INSERT INTO "peerturn_sources" VALUES(2,'corrected',34330076720781,1,1800000018.0,'The source for corrected');
INSERT INTO "peerturn_sources" VALUES(3,'recovered',34330076720781,1,1800000037.0,'The source for recovered');
INSERT INTO "peerturn_sources" VALUES(4,'human',34330076720781,1,1800000046.0,'The source for human');
INSERT INTO "peerturn_sources" VALUES(5,'cancelled',34330076720781,1,1800000058.0,'The source for cancelled');
INSERT INTO "peerturn_sources" VALUES(6,'executor-error',34330076720781,1,1800000063.0,'The source for executor-error');
INSERT INTO "peerturn_sources" VALUES(7,'invalid-answer',34330076720781,1,1800000069.0,'The source for invalid-answer');
INSERT INTO "peerturn_sources" VALUES(8,'stopped',34330076720781,1,1800000076.0,'The source for stopped');
INSERT INTO "peerturn_sources" VALUES(9,'revoked',34330076720781,1,1800000081.0,'The source for revoked');
INSERT INTO "peerturn_sources" VALUES(10,'changed',34330076720781,1,1800000089.0,'The source for changed');
INSERT INTO "peerturn_sources" VALUES(11,'ended',51077564060918,0,1800000096.0,'The source for ended');
INSERT INTO "peerturn_sources" VALUES(12,'misrouted',34330076720781,1,1800000102.0,'The source for misrouted');
INSERT INTO "peerturn_sources" VALUES(13,'holder-lost',34330076720781,1,1800000109.0,'The source for holder-lost');
INSERT INTO "peerturn_sources" VALUES(14,'unwritten',34330076720781,1,1800000117.0,'The source for unwritten');
INSERT INTO "peerturn_sources" VALUES(15,'queue',34330076720781,1,1800000125.0,'The source for queue');
INSERT INTO "peerturn_sources" VALUES(16,'running',34330076720781,1,1800000131.0,'The source for running');
INSERT INTO "peerturn_sources" VALUES(17,'saved',34330076720781,1,1800000136.0,'The source for saved');
INSERT INTO "peerturn_sources" VALUES(18,'interrupting',34330076720781,1,1800000142.0,'The source for interrupting');
INSERT INTO "peerturn_sources" VALUES(19,'disconnected',34330076720781,1,1800000148.0,'The source for disconnected');
CREATE TABLE peerturn_tombstones (key TEXT PRIMARY KEY) WITHOUT ROWID;
INSERT INTO "peerturn_tombstones" VALUES('human-pruned');
INSERT INTO "peerturn_tombstones" VALUES('peer-a61db368be77f7cbb8aad8f67ec79325bdf32ae20d620a1c99c3bbb160222909');
CREATE UNIQUE INDEX "idx_peerturn_migrations_migration_set_name"
    ON "peerturn_migrations" ("migration_set", "name");
CREATE INDEX peerturn_conversations_by_thread
    ON peerturn_conversations (executor, native_thread) WHERE connected;
CREATE UNIQUE INDEX peerturn_one_live_lifetime ON peerturn_lifetimes (goal_id) WHERE live;
CREATE INDEX peerturn_open_sources ON peerturn_sources (requester) WHERE open;
CREATE INDEX peerturn_grants_by_address ON peerturn_grants (address, state);
CREATE UNIQUE INDEX peerturn_lanes
    ON peerturn_entries (lane, session_id, iif(lane = 'held', 0, position))
    WHERE lane IS NOT NULL;
CREATE INDEX peerturn_agendas ON peerturn_entries (requester, result_seq) WHERE outstanding;
CREATE INDEX peerturn_histories ON peerturn_entries (session_id, revision > 0, position);
CREATE INDEX peerturn_broken_routes ON peerturn_entries (requester) WHERE NOT route_intact;
COMMIT;
