# The corpora that every starter is trained on. docs/starters.md explains the fields.
# The names and descriptions of the types are model-written. The labels are the work of the people credited.

few_nerd:
  files: [few-nerd/all-types.txt.gz]
  weight: 7
  credit: Few-NERD, Ding et al. 2021 (CC BY-SA 4.0)
  parents:
    building-other: [building-*]
    location-other: [location-*, building-*]
    person-other: [person-*]
    organization-other: [organization-*]
    product-other: [product-*]
    event-other: [event-*]
    art-other: [art-*]
    misc: [art-*, event-*, other-*, product-*]
  types: &few_nerd_types
    misc: misc; miscellaneous; other; other entity; MISC | any other named thing
    art-broadcastprogram: television show; broadcast program; TV series; radio programme | the title of a show on television or radio
    art-film: film; movie; movie title | the title of a motion picture
    art-music: music; song; album; musical work; composition | the title of a song, album or other piece of music
    art-other: work of art; artwork; creative work | the title of something that an artist made
    art-painting: painting; picture | the title of a painted work of art
    art-writtenart: written work; book; novel; literary work; publication; poem or play | the title of a book, story, poem or other piece of writing
    building-airport: airport; airfield | a place where aircraft take off and land
    building-hospital: hospital; clinic; medical centre | an institution where patients are treated
    building-hotel: hotel; resort; accommodation | a place where travellers stay overnight
    building-library: library; archive | an institution that keeps books and records
    building-other: building; facility; structure; FAC | a named man-made structure, such as a church or a museum
    building-restaurant: restaurant; cafe; eatery | a business that serves meals
    building-sportsfacility: sports facility; stadium; arena | a venue where games are played
    building-theater: theater; theatre; concert hall | a venue for plays and performances
    event-attack/battle/war/militaryconflict: military conflict; war; battle; attack | an armed fight between forces
    event-disaster: disaster; catastrophe; accident | an earthquake, storm or other destructive event
    event-election: election; vote; referendum | a public vote for an office
    event-other: event; occasion; festival or conference; historical event | a named happening, such as a festival, meeting or movement
    event-protest: protest; uprising; strike | a public demonstration or revolt
    event-sportsevent: sports event; tournament; championship; competition | a contest in some sport
    location-GPE: geopolitical entity; country or city; GPE; city, state or country; administrative region | a country, state, city or town
    location-bodiesofwater: body of water; river or lake; waterway | a sea, lake, river or bay
    location-island: island; isle | land that is surrounded by water
    location-mountain: mountain; peak; mountain range | a hill, mountain or range
    location-other: location; place; LOC; region; geographic location | the name of a place
    location-park: park; nature reserve | a public garden or protected area
    location-road/railway/highway/transit: road or railway; route; highway; transit line; street | a named road, railway line or other route
    organization-company: company; business; corporation; firm; vendor | a commercial enterprise
    organization-education: university; school; educational institution; college | a place where people study and teach
    organization-government/governmentagency: government agency; government body; authority; public institution | a ministry, court, parliament or other arm of the state
    organization-media/newspaper: media outlet; newspaper; magazine; journal; periodical; broadcaster | a newspaper, magazine, journal or channel
    organization-other: organization; organisation; ORG; institution; association | a named group of people, such as a society, army or institute
    organization-politicalparty: political party; party | a group that stands in elections
    organization-religion: religion; religious group; denomination | a faith or its church
    organization-showorganization: band; musical group; orchestra; performing group | a group of performers
    organization-sportsleague: sports league; league | an association of teams that play each other
    organization-sportsteam: sports team; team; club | a side that competes in a sport
    other-astronomything: astronomical object; celestial body; planet or star | a planet, star, galaxy or other object in space
    other-award: award; prize; honour; medal | a prize or distinction given for an achievement
    other-biologything: biological entity; protein; biomolecule; gene or enzyme | a protein, gene, cell part or other thing from biology
    other-chemicalthing: chemical; chemical compound; substance; element or compound | a chemical element, compound or molecule
    other-currency: currency; monetary unit | a kind of money, or its symbol
    other-disease: disease; illness; medical condition; disorder; diagnosis | an illness, disorder or symptom
    other-educationaldegree: degree; academic degree; qualification | a title earned by study
    other-god: god; deity; mythological figure | a divine being
    other-language: language; tongue; natural language | a language that people speak
    other-law: law; act; treaty; legislation; legal document | a statute, treaty or regulation
    other-livingthing: living thing; species; organism; animal or plant | a kind of animal, plant or microbe
    other-medical: medical term; treatment; medicine or procedure | a drug, therapy or branch of medicine
    person-actor: actor; actress; performer; cast member | someone who plays parts on stage or screen
    person-artist/author: author; writer; artist; artist or author; novelist, poet or musician | someone who writes books or makes art or music
    person-athlete: athlete; player; sportsperson | someone who competes in a sport
    person-director: director; film director; filmmaker | someone who directs films or plays
    person-other: person; PER; people; name; individual; person name | the name of a human being
    person-politician: politician; political leader; statesman; ruler | someone who holds or seeks public office
    person-scholar: scholar; scientist; researcher; academic; professor | someone who does research or teaches at a university
    person-soldier: soldier; military officer; commander | someone who serves in the armed forces
    product-airplane: aircraft; airplane; plane model | a model of flying machine
    product-car: car; automobile; vehicle model | a make or model of motor vehicle
    product-food: food; food product; dish | something to eat or drink
    product-game: game; video game | the title of a game
    product-other: product; device; product name; equipment | a named thing that is made and sold
    product-ship: ship; vessel; boat | a named ship or class of ships
    product-software: software; program; application; software system | a computer program, platform or system
    product-train: train; locomotive | a model of railway vehicle
    product-weapon: weapon; armament; firearm | a gun, missile or other weapon

few_nerd_inter_train:
  files: [few-nerd/inter/train.txt.gz]
  weight: 1.5
  credit: Few-NERD, Ding et al. 2021 (CC BY-SA 4.0)
  types: *few_nerd_types

few_nerd_inter_test:
  files: [few-nerd/inter/test.txt.gz]
  weight: 1
  credit: Few-NERD, Ding et al. 2021 (CC BY-SA 4.0)
  types: *few_nerd_types

multiconer2_en:
  files: [domains/open/multiconer2_en/train.jsonl.gz]
  span_end: exclusive
  weight: 3
  credit: MultiCoNER v2, Fetahu et al. 2023 (CC BY 4.0)
  parents:
    OtherPER: [Artist, Athlete, Politician, SportsManager, Scientist, Cleric]
    OtherLOC: [HumanSettlement, Facility, Station]
    ORG: ["*GRP", "*Corp", "*Manufacturer"]
    OtherPROD: [Vehicle, Food, Drink, Clothing, Software]
    Disease: [Symptom]
  types:
    Artist: artist; writer or performer; creator | an author, musician, actor or painter
    HumanSettlement: human settlement; city or country; town | a place where people live
    Athlete: athlete; sportsperson; player | someone who competes in a sport
    OtherPER: person; people; full name | the name of a person
    ORG: organization; organisation; institution | an institution, party or other organised group
    VisualWork: film or show; visual work; movie | the title of a film, series or video game
    WrittenWork: written work; book; publication; magazine or book | the title of a book, periodical or other text
    Facility: facility; building; venue | a building or other built place
    Politician: politician; head of state; official | someone in government or politics
    MusicalWork: musical work; song; album | the title of a piece of music
    MusicalGRP: band; musical group | musicians who perform together
    SportsGRP: sports team; club | a team in some sport
    OtherPROD: product; item; goods; device | a manufactured thing
    Software: software; app; computer program | a program or online service
    "*Corp": company; corporation; business | a firm that sells goods or services
    Station: station; railway station; stop | a place where trains or buses stop
    AnatomicalStructure: anatomical structure; body part; anatomy | a part of the body
    Vehicle: vehicle; means of transport | a car, ship, aircraft or the like
    Disease: disease; illness; condition; health problem | a disorder of the body or mind
    Food: food; dish; ingredient; meal | something that people eat
    Medication/Vaccine: drug; medication; medicine; vaccine or drug; pharmaceutical | a substance used to treat or prevent illness
    SportsManager: coach; sports manager | someone who manages a team
    Scientist: scientist; researcher; inventor | someone who works in science
    Cleric: cleric; priest; religious leader | a member of the clergy
    OtherLOC: location; place | a geographic place
    CarManufacturer: car manufacturer; carmaker | a company that builds cars
    MedicalProcedure: medical procedure; treatment; therapy or test | an operation, test or therapy
    AerospaceManufacturer: aerospace manufacturer; aircraft maker | a company that builds aircraft
    Drink: drink; beverage | something that people drink
    ArtWork: artwork; painting or sculpture | a piece of visual art
    Symptom: symptom; sign; side effect; complaint | something that a patient feels or shows
    Clothing: clothing; garment; apparel | something that people wear

genia:
  files: [genia/corpus.conll.gz]
  weight: 1.3
  credit: GENIA, University of Tokyo (annotations CC BY 3.0, text under PubMed's terms)
  types:
    protein_*: protein; protein name; gene product | a protein, or a family, complex or part of proteins
    DNA_*: DNA; DNA region; gene or promoter | a gene, binding site or other stretch of DNA
    RNA_*: RNA; transcript | a molecule of ribonucleic acid
    amino_acid_monomer: amino acid; residue | a building block of proteins
    atom: atom; chemical element; ion | a single element
    body_part: body part; organ | a part of an organism's body
    carbohydrate: carbohydrate; sugar | a sugar or a chain of sugars
    cell_component: cell component; organelle | a part of a cell
    cell_line: cell line; cultured cells | cells that are grown in a laboratory
    cell_type: cell type; cell | a kind of cell in the body
    inorganic: inorganic compound | a compound with no carbon skeleton
    lipid: lipid; steroid or fat | a fat, steroid or similar molecule
    mono_cell: microorganism; microbe | a bacterium, yeast or other single-celled organism
    multi_cell: organism; animal or person | a whole animal, plant or human
    "*nucleotide": nucleotide; oligonucleotide | a unit of DNA or RNA, or a short chain of them
    other_artificial_source: preparation; extract | material that is prepared in a laboratory
    other_name: biological term; process or disease; other scientific term; concept; phenomenon | a process, disease, method or other technical term
    other_organic_compound: organic compound; chemical; drug; compound | a drug or other organic chemical
    peptide: peptide | a short chain of amino acids
    tissue: tissue | a group of cells with one function
    virus: virus; viral strain | an infectious agent that needs a host cell

bionlp13cg:
  files: [bionlp13cg/train.tsv]
  weight: 1
  credit: BioNLP13CG, Pyysalo et al. 2013 (CC BY-SA 3.0, text under PubMed's terms)
  types: &anatomy_types
    Amino_acid: amino acid | a residue of a protein
    Anatomical_system: anatomical system; body system | organs that work together
    Cancer: cancer; tumor; malignancy; disease | a malignant growth
    Cell: cell; cell type | a kind of cell, or a cell line
    Cellular_component: cellular component; organelle | a structure inside a cell
    Developing_anatomical_structure: embryonic structure; embryo | a body part that is still forming
    Gene_or_gene_product: gene or protein; gene; protein; gene product | a gene, or the protein that it encodes
    Immaterial_anatomical_entity: body cavity; anatomical space | a hollow or space in the body
    Multi-tissue_structure: multi-tissue structure; anatomical structure | a vessel, node or other part made of several tissues
    Organ: organ; body organ | a part of the body such as the liver or the brain
    Organism: organism; species; living being | a person, animal, plant or virus
    Organism_subdivision: body region; body part | a limb or another region of the body
    Organism_substance: body fluid; bodily substance | blood, serum or another substance of the body
    Pathological_formation: lesion; pathological formation | a wound or abnormal growth
    Simple_chemical: chemical; drug; compound; small molecule; chemical substance | a drug or another small molecule
    Tissue: tissue | a layer or mass of similar cells

anem:
  files: [domains/open/anem/train.jsonl.gz, domains/open/anem/test.jsonl.gz]
  span_end: exclusive
  weight: 0.3
  credit: AnEM, Ohta et al. 2012 (CC BY-SA 3.0)
  types: *anatomy_types

craft:
  files: [domains/open/craft/train.jsonl.gz]
  span_end: exclusive
  weight: 0.5
  credit: CRAFT, Bada et al. 2012, as prepared by Crichton et al. 2017 (CC BY 4.0)
  types:
    SO: sequence feature; genomic feature | a kind of part of a biological sequence, such as an exon or allele
    GGP: gene; protein; gene or gene product | the name of a gene or protein
    Taxon: taxon; organism; species | a species or group of organisms
    CHEBI: chemical; chemical entity; molecule | a substance of biological interest
    CL: cell type; cell | a kind of cell
    GO: cellular component; gene ontology term | a part of a cell or a molecular complex

bc2gm:
  files: [domains/open/bc2gm/train.jsonl.gz]
  span_end: exclusive
  weight: 0.2
  credit: BC2GM, Smith et al. 2008, as prepared by Crichton et al. 2017 (CC BY 4.0)
  types:
    GENE: gene; protein; gene or enzyme | the name of a gene or its product

linnaeus:
  files: [domains/open/linnaeus/train.jsonl.gz]
  span_end: exclusive
  weight: 0.1
  credit: LINNAEUS, Gerner et al. 2010, as prepared by Crichton et al. 2017 (CC BY 4.0)
  types:
    "*": species; organism | a kind of living thing

snips:
  files: [domains/open/snips/train.jsonl.gz]
  span_end: exclusive
  weight: 1.2
  credit: Snips, Coucke et al. 2018 (CC0 1.0)
  # Close to the restaurant queries that the starters are measured on.
  skip_sentences_with: [restaurant_*, served_dish, cuisine, party_size_*, facility, poi, movie_*, object_location_type, location_name]
  types:
    object_type: kind of work; item type; category | what sort of work it is, such as a book or a show
    object_name: title; name of work | the title of a book, film or other work
    playlist: playlist; playlist name | a named list of songs
    timeRange: time; date or time; when; time range | when something happens
    rating_value: rating; score; rating value | the mark that is given
    artist: artist; musician; singer | who performs the music
    music_item: music item; kind of recording | a word such as song, track or album
    city: city; town | the name of a town
    spatial_relation: distance; proximity; spatial relation | how near or far a place is
    rating_unit: rating unit; unit | stars or points
    playlist_owner: owner; possessor | whose it is
    best_rating: best rating; maximum score | the top of the scale
    state: state; province | a state of a country
    object_select: selector; which one | a word such as this, next or current
    country: country; nation | a sovereign state or territory
    service: streaming service; app; platform | where the music is played from
    year: year; decade; era | when it was released
    entity_name: song or album title; item name | the name of what is added
    sort: sort order; ranking | a word such as best, top or newest
    condition_temperature: temperature; warmth | how hot or cold it is
    condition_description: weather; weather condition | rain, snow, sun or the like
    object_part_of_series_type: series type | a word such as saga or series
    geographic_poi: point of interest; landmark; park | a named park or natural site
    current_location: current location; location | where the speaker is
    track: track; song | the title of a song
    album: album; record | the title of an album
    genre: genre; style; music genre | a style of music

sgd:
  files: [domains/open/sgd/train.jsonl.gz]
  span_end: exclusive
  weight: 1
  credit: Schema-Guided Dialogue, Rastogi et al. 2020 (CC BY-SA 4.0)
  skip_records: {service: [Restaurants*, Movies*, Media*]}
  skip_sentences_with: [title, starring, movie_name, cuisine]
  types:
    "*date*": date; day; when | a calendar day
    wait_time, approximate_ride_duration, number_of_days, stay_length, transfer_time: duration; length of time | how long something takes
    "*time": time; hour; time of day; hours | a time on the clock
    "*price*, *fare, rent, *balance, total, *amount": price; amount of money; cost; money; amount | a sum of money
    "*airport*, *station*": station or airport; terminal | where a journey starts or ends
    "*address*": address; street address | a house number and street
    destination*, origin*, *city*, *location, area, where_to, to, from: location; city; place; destination or origin; area | a town or other place
    event_name: event; event name; concert or match | a show or game to attend
    property_name: property; apartment building | the name of a place to rent
    song_name, track: song; track title | the title of a song
    album: album | the title of a record
    artist: artist; singer or band | who performs the music
    phone_number: phone number; telephone; contact number | the digits to call
    temperature: temperature; degrees | how warm it is
    precipitation, humidity: percentage; chance of rain | a share out of a hundred
    attraction_name: attraction; sight; landmark | a place for tourists to visit
    car_name: car; car model | a make and model of vehicle
    hotel_name, place_name: hotel; hotel name; business name | a place to stay
    genre, *category: genre; category | a kind of music or sport
    venue: venue | where an event is held
    dentist_name, therapist_name, doctor_name: doctor; provider; practitioner | who gives the treatment
    contact_name, receiver, recipient_name: recipient; contact; person | who receives the money or message
    "*rating": rating; review score | how well it is reviewed
    wind: wind speed; speed | how fast the wind blows
    alarm_name: label; reminder | what an alarm is for

hwu64:
  files: [domains/open/hwu64/train.jsonl.gz]
  span_end: exclusive
  weight: 1.5
  credit: HWU64, Liu et al. 2019 (CC BY 4.0)
  types:
    date: date; day | a day or period in the calendar
    place_name: place; location; place name; area | a town, country or other place
    time: time; hour; clock time | a time or a length of time
    person: person; contact; name | someone's name
    business_name: business name; shop; company; store name | the name of a shop or firm
    media_type: media source; platform; channel | a news source or social network
    event_name: event; appointment; occasion | something on the calendar
    transport_type: transport; means of transport | a train, taxi or the like
    device_type: device; appliance | a machine in the home
    currency_name: currency | a kind of money
    food_type: food; dish; kind of food | something to eat
    house_place: room; part of the house | a place in the home
    business_type: business type; kind of shop | what sort of business it is
    timeofday: time of day; part of the day | morning, evening or the like
    definition_word: word; term | the word to be explained
    color_type: color; colour | a hue
    relation: relative; relationship | how someone is related to the speaker
    weather_descriptor: weather; weather condition | rain, heat or the like
    artist_name: artist; musician | who performs the music
    news_topic: topic; subject | what the news is about
    music_genre: genre; music style | a kind of music
    general_frequency: frequency; recurrence | how often it happens

oa_mine:
  files: [domains/open/oa_mine/train.jsonl.gz, domains/open/oa_mine/test.jsonl.gz]
  span_end: exclusive
  weight: 0.9
  credit: OA-Mine, Zhang et al. 2022, as selected by Brinkmann et al. 2023 (Apache 2.0)
  types:
    Brand: brand; maker; manufacturer; brand name | who makes the product
    Net content: net content; weight; amount | how much the package holds
    Item form: item form; form; format | powder, capsules, liquid or the like
    Specialty: specialty; feature; attribute; selling point | a special quality of the product
    Flavor: flavor; taste | what it tastes of
    Color: color; colour | the shade of the product
    Pack size: pack size; count; quantity | how many are in the pack
    Gender: gender; target group | whether it is for men or women
    Scent: scent; fragrance | what it smells of
    Size: size; dimensions | how large it is
    Model name: model; model name; product line | the maker's name for this product
    Material: material; fabric | what it is made of
    Benefit: benefit; purpose; function | what it does for the user

tasteset:
  files: [domains/open/tasteset/train.jsonl.gz]
  span_end: exclusive
  weight: 0.5
  credit: TASTEset, Wróblewska et al. 2022 (MIT)
  types:
    FOOD: food; ingredient; foodstuff | something that goes into a dish
    QUANTITY: quantity; number; amount | how much is needed
    UNIT: unit; measure; unit of measurement | cups, grams or the like
    PROCESS: process; preparation; cooking step | what is done to an ingredient
    PHYSICAL_QUALITY: physical quality; property; condition | the size, state or texture of an ingredient
    COLOR: color | the colour of an ingredient
    TASTE: taste; flavour | sweet, bitter or the like
    PURPOSE: purpose; use | what an ingredient is for
    PART: part | the piece of an ingredient that is used

presidio_pii:
  files: [domains/open/presidio_pii/train.jsonl.gz]
  span_end: exclusive
  weight: 0.5
  credit: Microsoft Presidio's synthetic data (MIT)
  types:
    PERSON: person; name; customer name | the name of a person
    STREET_ADDRESS: address; street address; postal address | where someone lives or works
    GPE: city or country; location | a town, state or country
    ORGANIZATION: organization; company; employer | a firm or institution
    CREDIT_CARD: credit card number; card number | the number on a payment card
    DATE_TIME: date; date or time | a day or moment
    TITLE: title; job title | a form of address or a profession
    PHONE_NUMBER: phone number; telephone | the digits to call
    AGE: age | how old someone is
    NRP: nationality; nationality or religion | a national, religious or political group
    EMAIL_ADDRESS: email; email address | an address for electronic mail
    ZIP_CODE: zip code; postcode | a postal code
    DOMAIN_NAME: URL; website; link | a web address
    IBAN_CODE: IBAN; bank account number | an international account number
    US_SSN: social security number; SSN; ID number | a personal identification number
    IP_ADDRESS: IP address | the numeric address of a computer
    US_DRIVER_LICENSE: driver license; licence number | the number of a driving licence

stackoverflow:
  files: [domains/open/stackoverflow/train.jsonl.gz, domains/open/stackoverflow/dev.jsonl.gz, domains/open/github_issues/test.jsonl.gz]
  span_end: exclusive
  weight: 1.3
  credit: StackOverflowNER, Tabassum et al. 2020 (MIT)
  types:
    Application: application; software; tool; product | a program that people run
    Library_Class, Class_Name: class; class name | a class in source code
    User_Interface_Element: user interface element; widget; UI component | a button, window or other control
    Code_Block: code; code snippet | a piece of source code
    Variable_Name, Library_Variable: variable; variable name; identifier | a named value in source code
    Library: library; framework; package | reusable code that programs import
    Value: value; literal | a number or string in a program
    Library_Function, Function_Name: function; function name | a routine that is called
    Language: programming language; language | a language that code is written in
    Data_Structure: data structure; container | an array, table, list or the like
    Data_Type: data type; type | integer, string or the like
    File_Name: file name; path | the name of a file or folder
    File_Type: file type; file format | the format of a file
    Version: version; release number | which release of the software
    Device: device; hardware | a computer, phone or part of one
    Operating_System: operating system; OS; platform | the system that a computer runs
    HTML_XML_Tag: HTML tag; markup element | an element of a web page
    User_Name: user name; handle | the name of an account
    Website: website; online service | a site on the web
    Error_Name: error; exception | the name of a failure
    Output_Block: output; log message | what a program prints
    Algorithm: algorithm; method; protocol; technique | a named way to compute something
    Keyboard_IP: key; keyboard input | a key or shortcut
    Organization: organization; company | a firm or foundation
    Licence: licence; license | the terms that software is shared under

annoctr:
  files: [domains/open/annoctr/train.jsonl.gz, domains/open/annoctr/dev.jsonl.gz]
  span_end: exclusive
  weight: 0.7
  credit: AnnoCTR, Lange et al. 2024 (CC BY-SA 4.0)
  types:
    MALWARE: malware; malicious software; virus | the name of a harmful program
    ORG: organization; company; vendor | a firm or agency
    CON: security concept; technical term; concept | a technical term of computing or security
    LOC: location; country; region | a geographic place
    DATE: date; time | when something happened
    TECHNIQUE: technique; attack method; method | how an attacker does something
    GROUP: threat actor; hacker group | the name of a group of attackers
    TACTIC: tactic; goal; objective | what an attacker is trying to achieve
    SECTOR: sector; industry; field | a branch of the economy
    CLICommand/CodeSnippet: command; code | a command line or piece of code
    TOOL: tool; software; utility | a legitimate program

maintie:
  files: [domains/open/maintie/train.jsonl.gz]
  span_end: exclusive
  weight: 0.25
  credit: MaintIE, Bikaun et al. 2024 (MIT)
  types:
    Activity*: activity; action; task; work to do | what the technician does
    State*: state; fault; condition | what is wrong with a part
    Process*: process; failure mode | something harmful that is going on, such as a leak
    Property*: property; attribute | a quality of a part
    PhysicalObject*: part; component; equipment; physical object | a machine or a piece of one

wetlab:
  files: [domains/open/wetlab/train.jsonl.gz]
  span_end: exclusive
  weight: 0.8
  credit: Wet Lab Protocols, Kulkarni et al. 2018 and Tabassum et al. 2020 (MIT)
  types:
    Action: action; step; operation | a verb that says what to do
    Reagent: reagent; material; substance; sample | a substance that is used in an experiment
    Modifier: modifier; manner | a word that says how or which
    Location: container; labware; location | a tube, plate or other place for a sample
    Amount: amount; volume; quantity | how much of a substance
    Time: time; duration | how long a step takes
    Device: device; instrument; equipment | a laboratory machine or tool
    Method: method; procedure; technique | a named laboratory procedure
    Temperature: temperature | how warm it must be
    Concentration: concentration; strength | how strong a solution is
    Measure-Type: measure; metric; measured quantity | what is measured
    Numerical: number; count | a bare number
    Speed: speed | how fast a centrifuge turns
    Generic-Measure: measurement; value | another measured value
    Size: size; dimension | how large something is
    Mention: pronoun; generic reference | a word that refers back to something
    Seal: lid; seal | what closes a container
    pH: pH; acidity | how acid a solution is

mat_synthesis:
  files: [domains/open/mat_synthesis/train.jsonl.gz]
  span_end: exclusive
  weight: 0.6
  credit: Materials Science Procedural Text Corpus, Mysore et al. 2019 (MIT)
  types:
    Material, Nonrecipe-Material: material; chemical; compound | a substance that is used or made
    Number: number; value | a numeric value
    Operation: operation; action; processing step | what is done to a material
    "*-Unit": unit; unit of measurement | grams, hours, degrees or the like
    "*-Descriptor": descriptor; form; description | a word for the form or quality of a thing
    Condition-Misc: condition; environment | the circumstances of a step
    Property-Misc: quality; characteristic | a property in words
    "*-Apparatus": apparatus; instrument; equipment | a piece of laboratory equipment
    Brand: brand; supplier; manufacturer | who sold the material
    Amount-Misc: amount | a quantity in words
    "*-Type": property; parameter; quantity name | the name of something that is measured
    Meta: method; synthesis route; technique | the name of a way to make a material
    Reference: reference; citation | a pointer to other work

sofc:
  files: [domains/open/sofc/train.jsonl.gz]
  span_end: exclusive
  weight: 0.25
  credit: SOFC-Exp, Friedrich et al. 2020 (CC BY 4.0)
  types:
    MATERIAL: material; chemical formula; compound | what a part is made of
    VALUE: value; measurement; quantity | a number with its unit
    EXPERIMENT: experiment verb; trigger | a word that reports an experiment
    DEVICE: device; application; fuel cell | the kind of device that is tested

gum:
  files: [domains/open/gum/train.jsonl.gz]
  span_end: exclusive
  weight: 1.3
  credit: GUM, Zeldes 2017 (CC BY and CC BY-SA, by genre)
  nested: innermost
  strip_determiners: true
  types:
    abstract: concept; abstract concept; term; idea; topic | an idea, method, quality or other thing that cannot be touched
    person: person or group; people; human | any mention of people
    place: place; area | any mention of a place
    event: event; activity; process | something that happens or is done
    time: time; date; period | any mention of a time
    organization: organization; institution | any mention of an organised body
    object: object; thing; item | something that can be touched
    substance: substance; material | stuff such as water or metal
    animal: animal; creature | any mention of an animal
    plant: plant; vegetation | any mention of a plant

litbank:
  files: [domains/open/litbank/train.jsonl.gz]
  span_end: exclusive
  weight: 0.25
  credit: LitBank, Bamman et al. 2019 (CC BY 4.0)
  strip_determiners: true
  types:
    PER: character; person or role | anyone in a story, by name or not
    FAC: facility; building or room | a house, room, street or other built place
    LOC: natural place; landscape | a forest, river or other natural place
    GPE: town or country; settlement | a place with a population and a government
    VEH: vehicle | a ship, carriage or the like
    ORG: organization | an army, church or the like

wikigold:
  files: [domains/open/wikigold/train.jsonl.gz]
  span_end: exclusive
  weight: 0.4
  credit: WikiGold, Balasuriya et al. 2009 (CC BY 4.0)
  types: &conll_types
    PER: person; people; name; person name | the name of a person
    LOC: location; place; place name | the name of a place
    ORG: organization; organisation; company or institution | the name of a company, institution or team
    MISC, OTH: misc; miscellaneous; other; other name | a nationality, event, work or any other name

btc:
  files: [domains/open/btc/train.jsonl.gz]
  span_end: exclusive
  weight: 0.3
  credit: Broad Twitter Corpus, Derczynski et al. 2016 (CC BY 4.0)
  types: *conll_types

uner_en:
  files: [domains/open/uner_en/dev.jsonl.gz, domains/open/uner_en/test.jsonl.gz]
  span_end: exclusive
  weight: 0.3
  credit: Universal NER, Mayhew et al. 2024 (CC BY-SA 4.0)
  types: *conll_types

sec_filings:
  files: [domains/open/sec_filings/train.jsonl.gz]
  span_end: exclusive
  weight: 0.15
  credit: SEC filings, Salinas Alvarado et al. 2015 (CC BY 3.0)
  types:
    PER: party; person or party | a person, or a role such as the borrower
    ORG: organization; company; bank | a firm that is named in a contract
    LOC: location; address | a place or street address
    MISC: misc | any other name
