# What a user might call each benchmark's types, and a line on each. Both are model-written, from the labels' meaning.
# A label that is not here keeps its own name.
crossner:
  academicjournal: academic journal | a periodical that publishes research
  algorithm: algorithm | a method or model of machine learning or computing
  astronomicalobject: astronomical object | a planet, moon, star, asteroid or other body in space
  award: award | a prize, medal or honour
  book: book | the title of a novel or another book
  chemicalcompound: chemical compound | a substance made of several elements
  chemicalelement: chemical element | an element of the periodic table
  conference: conference | a scientific conference or journal
  country: country | a nation or state
  discipline: discipline | a branch of science
  enzyme: enzyme | a protein that catalyses a reaction
  event: event | a festival, war, competition or other happening
  field: field | an area of research
  literarygenre: literary genre | a kind of literature, such as the novel or fantasy
  location: location | a city, region or other place
  magazine: magazine | the title of a magazine or newspaper
  metrics: metrics | a measure of error or performance
  misc: misc | any other name or technical term
  organisation: organisation | a company, society or institute
  person: person | the name of anyone else
  poem: poem | the title of a poem
  product: product | a named system, tool or piece of software
  programlang: programming language | a language that code is written in
  protein: protein | a protein or a family of proteins
  researcher: researcher | the name of someone who does research
  scientist: scientist | the name of someone who works in science
  task: task | a problem that a system solves, such as translation
  theory: theory | a named law or theory of science
  university: university | a university or college
  writer: writer | the name of an author or poet
scierc:
  Generic: generic term | a general word such as approach or system that refers to something named elsewhere
  Material: material | a data set, corpus, language or other resource
  Method: method | a technique, model, algorithm or system
  Metric: metric | a measure of quality, such as accuracy
  OtherScientificTerm: other scientific term | any other technical concept
  Task: task | a problem to solve, or an application
bc5cdr:
  Chemical: chemical | a drug or another chemical substance
  Disease: disease | an illness, symptom or side effect
mit_restaurant:
  Amenity: amenity | a feature or service of a restaurant, such as parking
  Cuisine: cuisine | a style of cooking or kind of restaurant
  Dish: dish | a particular food or drink
  Hours: hours | when a place is open
  Location: location | where it is, or how near
  Price: price | how cheap or expensive it is
  Rating: rating | how good its reviews are
  Restaurant_Name: restaurant name | the name of a place to eat
matscholar:
  APL: application | a device or use that a material is for
  CMT: characterization method | a technique that measures or images a material
  DSC: sample descriptor | the form of a sample, such as a film or powder
  MAT: material | an inorganic compound, alloy or element
  PRO: material property | a measurable quality of a material
  SMT: synthesis method | a way to make or treat a material
  SPL: crystal phase | a crystal structure or symmetry
wikineural: {LOC: location, MISC: miscellaneous, ORG: organization, PER: person}
germeval14:
  LOC: location
  LOCderiv: adjective of a place
  LOCpart: compound with a place
  ORG: organization
  ORGderiv: adjective of an organization
  ORGpart: compound with an organization
  OTH: other name
  OTHderiv: adjective of another name
  OTHpart: compound with another name
  PER: person
  PERderiv: adjective of a person
  PERpart: compound with a person
cluener: {name: person, position: job title, scene: tourist attraction, government: government body}
