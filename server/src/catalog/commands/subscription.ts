import type { Span } from '../../base/source';
import { SUBSCRIPTION_COMMAND_OPTIONS } from '../../postgres/options';
import type { Name, SubscriptionCommand } from '../../sql/command';
import { type RefusalDetails, Refused } from '../model/notes';
import { latest, type Site, type Subscription } from '../model/objects';
import { addOption } from './add-option';
import { notePassword, readConnection } from './connection';
import { asSlotName, type Given, readOptions, slotNameProblem, tooNew, UNKNOWN_VALUE } from './read-options';
import type { Scope } from './scope';
import { refuseAsTool, refuseInTransaction } from './transaction-block';

function refuse(condition: string, span: Span, error: string, details: RefusalDetails): never {
  throw new Refused('subscription', condition, span, error, details);
}

const WRONG_STATE = 'object_not_in_prerequisite_state';

export function runSubscriptionCommand(scope: Scope, command: SubscriptionCommand): void {
  const { verb, subscription: name, connection } = command;
  if (connection) notePassword(scope, connection);
  if (verb === 'skip' && scope.catalog.version < 15)
    throw tooNew(scope.execution.statement.span, 'syntax error at or near "SKIP"', 'SKIP', 15, scope);
  const existing = verb === 'create' ? undefined : useSubscription(scope, name);
  const given = readOptions(scope, command.options, SUBSCRIPTION_COMMAND_OPTIONS[verb], 'subscription');
  if (!existing) return create(scope, command, given);
  if (connection) scope.journal.set(existing, 'connection', readConnection(scope, connection));
  if (verb === 'options') setOptions(scope, existing, given);
  if (verb === 'enable' && existing.slot === null) {
    refuse(WRONG_STATE, name.span, 'cannot enable subscription that does not have a slot name', {
      advice: 'Give it one first, with SET (slot_name = ...).',
    });
  }
  if (verb === 'enable' || verb === 'disable') scope.journal.set(existing, 'enabled', verb === 'enable');
  if (verb === 'set' || verb === 'add' || verb === 'drop') changePublications(scope, existing, command);
  if (['set', 'add', 'drop', 'refresh'].includes(verb) && given.refresh?.value !== 'false')
    refresh(scope, existing, command, given);
}

function enter(scope: Scope, name: Name, known: Partial<Subscription>): Subscription {
  const subscription: Subscription = {
    name: name.name,
    created: undefined,
    named: scope.site(name.span),
    isDropped: false,
    connection: undefined,
    publications: [],
    publicationsKnown: false,
    enabled: undefined,
    slot: undefined,
    detachedSlot: undefined,
    options: {},
    refreshed: undefined,
    publisherNode: undefined,
    pickedUp: undefined,
    ...known,
  };
  scope.journal.put(scope.catalog.subscriptions, name.name, subscription);
  scope.refer(name, { kind: 'subscription', object: subscription });
  return subscription;
}

/** The subscription, which is taken to have been made elsewhere if the files do not show it. */
function useSubscription(scope: Scope, name: Name): Subscription {
  const { subscriptions, isSnapshot, unfollowed } = scope.catalog;
  const subscription = subscriptions.get(name.name);
  if (subscription) scope.refer(name, { kind: 'subscription', object: subscription });
  else if (subscriptions.wasRemoved(name.name) || (isSnapshot && !unfollowed)) {
    refuse('undefined_object', name.span, `subscription "${name.name}" does not exist`, {
      advice: 'Create it first, or use its present name.',
    });
  }
  const used = subscription ?? enter(scope, name, {});
  scope.relyOn(used, !subscription, name.span);
  return used;
}

function claimName(scope: Scope, name: Name): void {
  const holder = scope.catalog.subscriptions.get(name.name);
  if (
    !holder?.created ||
    !scope.stillHolds(holder.named, { stream: holder }) ||
    scope.session.mayHaveMovedSince(holder.named)
  )
    return;
  refuse('duplicate_object', name.span, `subscription "${name.name}" already exists`, {
    related: [{ span: holder.named.span, message: 'It gets this name here.' }],
    advice: 'Change it with ALTER SUBSCRIPTION, or choose another name.',
  });
}

function create(scope: Scope, command: SubscriptionCommand, given: Given): void {
  const { subscription: name } = command;
  const connects = given.connect?.value !== 'false';
  const isOn = (option: string): boolean | undefined => {
    const value = given[option]?.value ?? (given.connect?.value === UNKNOWN_VALUE ? UNKNOWN_VALUE : String(connects));
    return value === UNKNOWN_VALUE ? undefined : value === 'true';
  };
  refuseAsTool(scope, name.span);
  refuseContradictions(scope, command, given, isOn);
  if (isOn('create_slot')) refuseInTransaction(scope, 'CREATE SUBSCRIPTION ... WITH (create_slot = true)', name.span);
  claimName(scope, name);
  const connection = command.connection && readConnection(scope, command.connection);
  refuseRepeats(command.publications);
  const problem = isOn('create_slot') && !given.slot_name ? slotNameProblem(name.name) : undefined;
  if (problem) {
    refuse('invalid_name', name.span, `could not create replication slot "${name.name}": ERROR: ${problem}`, {
      advice:
        "The subscription's name becomes its slot's, which takes only lower-case letters, digits and underscores.",
      fixes: [addOption(scope.execution.statement, command.options, `slot_name = '${asSlotName(name.name)}'`, 'safe')],
    });
  }
  const created = scope.site(name.span);
  enter(scope, name, {
    created,
    connection,
    publications: sitesOf(scope, command.publications),
    publicationsKnown: true,
    enabled: isOn('enabled'),
    slot: given.slot_name ? slotOf(given.slot_name.value) : name.name,
    options: given,
    refreshed: connects ? created : undefined,
  });
}

const slotOf = (value: string): Subscription['slot'] =>
  value === 'none' ? null : value === UNKNOWN_VALUE ? undefined : value;

function refuseContradictions(
  scope: Scope,
  { options }: SubscriptionCommand,
  given: Given,
  isOn: (option: string) => boolean | undefined,
): void {
  const excludes = (setting: string, others: string[]): void => {
    for (const other of others) {
      const option = given[other]?.value === 'true' ? given[other].source?.option : undefined;
      if (!option) continue;
      throw new Refused(
        'option',
        'syntax_error',
        option.span,
        `${setting} and ${other} = true are mutually exclusive options`,
        {
          advice: `With ${setting}, ${other} has to be false.`,
          fixes: [
            {
              title: `Change to ${other} = false`,
              safety: 'unsafe',
              edits: [{ span: option.span, text: `${other} = false` }],
            },
          ],
        },
      );
    }
  };
  if (given.connect?.value === 'false') excludes('connect = false', ['enabled', 'create_slot', 'copy_data']);
  const noSlot = given.slot_name?.value === 'none' ? given.slot_name.source?.option : undefined;
  if (!noSlot) return;
  excludes('slot_name = NONE', ['enabled', 'create_slot']);
  const lacking = ['enabled', 'create_slot'].filter(isOn).map((option) => `${option} = false`);
  if (!lacking[0]) return;
  throw new Refused(
    'option',
    'syntax_error',
    noSlot.span,
    `subscription with slot_name = NONE must also set ${lacking[0]}`,
    {
      advice: 'Without a slot it can neither run nor create one.',
      fixes: [addOption(scope.execution.statement, options, lacking.join(', '), 'unsafe')],
    },
  );
}

function sitesOf(scope: Scope, names: readonly Name[]): { name: string; site: Site }[] {
  return names.map(({ name, span }) => ({ name, site: scope.site(span) }));
}

function refuseRepeats(names: readonly Name[]): void {
  const seen = new Set<string>();
  for (const [at, { name, span }] of names.entries()) {
    const removal = { span: { ...span, start: names[at - 1]?.span.end ?? span.start }, text: '' };
    if (seen.has(name)) {
      refuse('duplicate_object', span, `publication name "${name}" used more than once`, {
        advice: 'Name it once.',
        fixes: [{ title: 'Remove the repeated name', safety: 'safe', edits: [removal] }],
      });
    }
    seen.add(name);
  }
}

function setOptions(scope: Scope, subscription: Subscription, given: Given): void {
  const { journal, catalog } = scope;
  const whileDisabled = { advice: 'Disable the subscription first.' };
  const slot = given.slot_name && slotOf(given.slot_name.value);
  if (given.slot_name?.source) {
    const { site } = given.slot_name.source;
    if (slot === null && subscription.enabled)
      refuse(WRONG_STATE, site.span, 'cannot set slot_name = NONE for enabled subscription', whileDisabled);
    // Under connect = false no slot was made, unless it has been refreshed or enabled since.
    const held = (subscription.refreshed ?? subscription.options.slot_name) ? subscription.slot : undefined;
    if (slot !== null || held)
      journal.set(subscription, 'detachedSlot', slot === null && held ? { name: held, site } : undefined);
  }
  for (const option of ['two_phase', 'failover']) {
    const span = given[option]?.source?.site.span;
    if (!span) continue;
    const named = `option "${option}"`;
    const reachesPublisher = option === 'failover' || given[option]?.value === 'false';
    if (subscription.enabled) {
      const error = `cannot set ${catalog.version === 17 ? option : named} for enabled subscription`;
      refuse(WRONG_STATE, span, error, whileDisabled);
    }
    if (reachesPublisher && subscription.slot === null) {
      refuse(WRONG_STATE, span, `cannot set ${named} for a subscription that does not have a slot name`, {
        advice: 'Give it a slot first.',
      });
    }
    if (reachesPublisher) refuseInTransaction(scope, `ALTER SUBSCRIPTION ... SET (${option})`, span);
    if (reachesPublisher && option === 'two_phase' && given.slot_name) {
      refuse('syntax_error', span, '"slot_name" and "two_phase" cannot be altered at the same time', {
        advice: 'Set them in two statements.',
      });
    }
  }
  if (given.slot_name) journal.set(subscription, 'slot', slot);
  journal.set(subscription, 'options', { ...subscription.options, ...given });
}

function changePublications(
  scope: Scope,
  subscription: Subscription,
  { verb, publications: names }: SubscriptionCommand,
): void {
  refuseRepeats(names);
  const { publications: before, publicationsKnown } = subscription;
  const unfollowed = scope.catalog.hidden.get(subscription)?.subscription?.site;
  const mayHaveChanged = (site: Site | undefined): boolean => latest(site, unfollowed) !== site;
  const entryOf = (name: string): (typeof before)[number] | undefined => before.find((entry) => entry.name === name);
  for (const { name, span } of names) {
    if (
      verb === 'add' &&
      scope.stillHolds(entryOf(name)?.site, { stream: subscription }) &&
      !mayHaveChanged(entryOf(name)?.site)
    ) {
      refuse('duplicate_object', span, `publication "${name}" is already in subscription "${subscription.name}"`, {
        advice: 'To pick up its new tables, use REFRESH PUBLICATION.',
      });
    }
    if (verb === 'drop' && !entryOf(name) && publicationsKnown) {
      refuse('invalid_object_definition', span, `publication "${name}" is not in subscription "${subscription.name}"`, {
        advice: `It has ${before.map((entry) => entry.name).join(', ')}.`,
      });
    }
  }
  const others = verb === 'set' ? [] : before.filter((entry) => !names.some(({ name }) => name === entry.name));
  const after =
    verb === 'drop' ? others : [...others, ...sitesOf(scope, names).map((entry) => entryOf(entry.name) ?? entry)];
  if (after.length === 0 && publicationsKnown && names[0]) {
    refuse('invalid_object_definition', names[0].span, 'cannot drop all the publications from a subscription', {
      advice: 'Drop the subscription itself, or disable it.',
    });
  }
  scope.journal.set(subscription, 'publications', after);
  if (verb === 'set') scope.journal.set(subscription, 'publicationsKnown', true);
}

function refresh(
  scope: Scope,
  subscription: Subscription,
  { verb, subscription: { span } }: SubscriptionCommand,
  given: Given,
): void {
  const isPlain = verb === 'refresh';
  const { two_phase: twoPhase, copy_data: copiedAtFirst } = subscription.options;
  if (given.refresh?.value !== UNKNOWN_VALUE) {
    if (subscription.enabled === false) {
      refuse(
        WRONG_STATE,
        span,
        `ALTER SUBSCRIPTION ${isPlain ? '... REFRESH' : 'with refresh'} is not allowed for disabled subscriptions`,
        {
          advice: isPlain ? 'Enable it first.' : 'Enable it first, or add WITH (refresh = false) and refresh later.',
        },
      );
    }
    // Two-phase is active from the start only where there was nothing to copy.
    const isTwoPhase =
      twoPhase?.value === 'true' &&
      copiedAtFirst?.value === 'false' &&
      twoPhase.source?.site.execution === subscription.created?.execution;
    if (isTwoPhase && (given.copy_data?.value ?? 'true') === 'true') {
      const error = `ALTER SUBSCRIPTION ${isPlain ? '... REFRESH with' : 'with refresh and'} copy_data is not allowed when two_phase is enabled`;
      refuse(WRONG_STATE, span, error, { advice: 'Add WITH (copy_data = false), or create the subscription again.' });
    }
    refuseInTransaction(scope, `ALTER SUBSCRIPTION ${isPlain ? '... REFRESH' : 'with refresh'}`, span);
  }
  scope.journal.set(subscription, 'refreshed', scope.site(span));
  scope.journal.set(subscription, 'pickedUp', undefined);
}

export function dropSubscription(scope: Scope, name: Name, ifExists: boolean): void {
  const { catalog, journal } = scope;
  refuseAsTool(scope, name.span);
  const subscription = ifExists && !catalog.subscriptions.get(name.name) ? undefined : useSubscription(scope, name);
  if (typeof subscription?.slot === 'string') refuseInTransaction(scope, 'DROP SUBSCRIPTION', name.span);
  journal.put(catalog.subscriptions, name.name, undefined);
  if (!subscription) return;
  journal.set(subscription, 'isDropped', true);
  catalog.record({ kind: 'subscription-dropped', site: scope.site(name.span), subscription });
}

export function renameSubscription(scope: Scope, name: Name, to: Name): void {
  const { catalog, journal } = scope;
  const subscription = useSubscription(scope, name);
  claimName(scope, to);
  journal.put(catalog.subscriptions, name.name, undefined);
  journal.put(catalog.subscriptions, to.name, subscription);
  journal.set(subscription, 'name', to.name);
  journal.set(subscription, 'named', scope.site(to.span));
  scope.refer(to, { kind: 'subscription', object: subscription });
}
