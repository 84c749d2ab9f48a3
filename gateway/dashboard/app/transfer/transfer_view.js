import { may } from '../core/session.js';
import { domainChoices } from '../links/domain_choice.js';
import { pageHead } from '../parts/page.js';
import { exporter } from './exporter.js';
import { importer, isOnStage } from './importer.js';
import { recentImports } from './recent_imports.js';

/** @param {Visit} visit */
export async function view({ signal }) {
  return [
    pageHead('Import and export', 'Links keep their codes, so those in print keep working.'),
    may('links:write') && importer(await domainChoices(), signal),
    may('links:read') && exporter(),
    // It comes last, as it grows by itself and must not move a button.
    may('links:write') && recentImports(isOnStage, signal),
  ];
}
