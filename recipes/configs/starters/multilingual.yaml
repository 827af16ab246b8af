# The corpora that the multilingual starter is trained on beside those of english.yaml.
# The names and descriptions of the types are model-written. The labels are the work of the people credited.

uner_da: &uner
  files: [domains/open-multilingual/uner_da/train.jsonl.gz]
  span_end: exclusive
  language: da
  weight: 0.8
  credit: Universal NER, Mayhew et al. 2024 (CC BY-SA 4.0)
  types:
    PER: person; people; name; person name | the name of a person
    LOC: location; place; place name | the name of a place
    ORG: organization; organisation; company or institution | the name of a company, institution or team
    OTH: miscellaneous; misc; other; other name | an event, a work, a product or any other name
uner_hr: {<<: *uner, language: hr, weight: 1.3, files: [domains/open-multilingual/uner_hr/train.jsonl.gz]}
uner_pt: {<<: *uner, language: pt, weight: 1.2, files: [domains/open-multilingual/uner_pt/train.jsonl.gz]}
uner_sk: {<<: *uner, language: sk, files: [domains/open-multilingual/uner_sk/train.jsonl.gz]}
uner_sv: {<<: *uner, language: sv, weight: 0.5, files: [domains/open-multilingual/uner_sv/train.jsonl.gz]}
uner_zh: {<<: *uner, language: zh, weight: 2, files: [domains/open-multilingual/uner_zh/train.jsonl.gz]}

stockmark_ja:
  files: [domains/open-multilingual/stockmark_ja/train.jsonl.gz]
  span_end: exclusive
  language: ja
  weight: 3
  credit: NER Wikipedia data set, Stockmark Inc. (CC BY-SA 3.0)
  parents:
    その他の組織名: [法人名, 政治的組織名]
    地名: [施設名]
  types:
    人名: person; name; 人名 | the name of a person
    法人名: company; corporation; 法人名 | a firm or another legal body
    地名: location; place; 地名 | the name of a place
    製品名: product; product or work; 製品名 | a product, or the title of a work
    政治的組織名: political organization; government; 政治的組織名 | a party, ministry, army or the like
    施設名: facility; building; 施設名 | a station, temple, shop or other built place
    その他の組織名: organization; team or group; 組織名 | a team, band or other group
    イベント名: event; イベント名 | a war, contest or other happening

multiconer2_hi: &multiconer
  files: [domains/open-multilingual/multiconer2_hi/train.jsonl.gz]
  span_end: exclusive
  language: hi
  weight: 1.5
  credit: MultiCoNER v2, Fetahu et al. 2023 (CC BY 4.0)
  parents:
    OtherPER: [Artist, Athlete, Politician, SportsManager, Scientist, Cleric]
    OtherLOC: [HumanSettlement, Facility, Station]
    ORG: ["*GRP", "*Corp", "*Manufacturer"]
    OtherPROD: [Vehicle, Food, Drink, Clothing, Software]
  types:
    OtherPER: person; people | the name of a person
    OtherLOC: location; place | a geographic place
    ORG: organization; institution | an institution, party or other organised group
    OtherPROD: product; item | a manufactured thing
    HumanSettlement: city or country; human settlement | a place where people live
    VisualWork: film or show; movie | the title of a film, series or video game
    WrittenWork: book; written work | the title of a book, periodical or other text
    MusicalGRP: band; musical group | musicians who perform together
    SportsGRP: sports team; club | a team in some sport
    "*Corp": company; corporation | a firm that sells goods or services
    Medication/Vaccine: drug; medication | a substance used to treat or prevent illness
multiconer2_bn: {<<: *multiconer, language: bn, weight: 1, files: [domains/open-multilingual/multiconer2_bn/train.jsonl.gz]}
