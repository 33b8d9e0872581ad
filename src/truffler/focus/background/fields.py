"""General fields of knowledge. A page is on the topic only if it is nearer to the topic than to these.

They follow the hundred divisions of the Dewey Decimal Classification, in its order. A division that joins several
subjects is split, and divisions that differ only by language or by kind of publication are merged.
"""

_CLASSES = (
    # 000
    "computer science; computer programming and software; computer hardware and networks; libraries and information; "
    "encyclopedias and reference works; magazines; organisations and museums; news media and publishing; books",
    # 100
    "philosophy; metaphysics; the occult; psychology; logic; ethics; philosophers",
    # 200
    "religion; the Bible and scripture; Christianity; theology; the church and clergy; mythology and gods; "
    "Buddhism and Hinduism; Judaism; Islam",
    # 300
    "society and culture; ethnic groups; statistics; politics and government; civil rights; international relations; "
    "economics; money and finance; law; public administration; the military and weapons; social welfare; crime; "
    "education; commerce and trade; communications; transport; customs and holidays; folklore",
    # 400
    "language; linguistics; writing systems; grammar",
    # 500
    "science; mathematics; astronomy; physics; electricity and magnetism; chemistry; earth sciences; geology; "
    "weather and climate; oceans and rivers; fossils and prehistoric life; biology; genetics and evolution; ecology; "
    "microorganisms and fungi; plants; animals; invertebrates; fishes; reptiles and amphibians; birds; mammals",
    # 600
    "technology and inventions; medicine; human anatomy; diseases; engineering; machines and engines; electronics; "
    "mining; civil engineering; vehicles; ships; aircraft; agriculture; domestic animals; food and drink; "
    "home and family; business management; chemical industry; fuels and energy; manufacturing; metals; textiles; "
    "building construction",
    # 700
    "the arts; town planning and landscape; architecture; sculpture; drawing and comics; decorative arts; painting; "
    "photography; music; film; radio and television; theatre and dance; games; sports; outdoor recreation",
    # 800
    "literature; poetry; drama; fiction; writers",
    # 900
    "history; geography; travel and exploration; countries; cities and towns; islands and mountains; biography; "
    "royalty and nobility; the ancient world; archaeology; the Middle Ages; wars and battles; Europe; Asia; Africa; "
    "North America; South America; Australia and the Pacific",
)

FIELDS = tuple(field for line in _CLASSES for field in line.split("; "))
